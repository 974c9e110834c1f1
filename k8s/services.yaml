# Rendered from the chart by `npx vitest run --project deploy manifests -u`.
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: synod-gateway
  namespace: "synod"
  labels:
    app.kubernetes.io/name: synod
    app.kubernetes.io/instance: "synod"
    app.kubernetes.io/component: gateway
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: synod
      app.kubernetes.io/instance: "synod"
      app.kubernetes.io/component: gateway
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: synod-builder
  namespace: "synod"
  labels:
    app.kubernetes.io/name: synod
    app.kubernetes.io/instance: "synod"
    app.kubernetes.io/component: builder
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: synod
      app.kubernetes.io/instance: "synod"
      app.kubernetes.io/component: builder
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: synod-orchestrator
  namespace: "synod"
  labels:
    app.kubernetes.io/name: synod
    app.kubernetes.io/instance: "synod"
    app.kubernetes.io/component: orchestrator
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: synod
      app.kubernetes.io/instance: "synod"
      app.kubernetes.io/component: orchestrator
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: synod-leases
  namespace: "synod"
  labels:
    app.kubernetes.io/name: synod
    app.kubernetes.io/instance: "synod"
    app.kubernetes.io/component: leases
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: synod
      app.kubernetes.io/instance: "synod"
      app.kubernetes.io/component: leases
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: synod-projector
  namespace: "synod"
  labels:
    app.kubernetes.io/name: synod
    app.kubernetes.io/instance: "synod"
    app.kubernetes.io/component: projector
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: synod
      app.kubernetes.io/instance: "synod"
      app.kubernetes.io/component: projector
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: synod-connector
  namespace: "synod"
  labels:
    app.kubernetes.io/name: synod
    app.kubernetes.io/instance: "synod"
    app.kubernetes.io/component: connector
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: synod
      app.kubernetes.io/instance: "synod"
      app.kubernetes.io/component: connector
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: synod-services
  namespace: "synod"
  labels:
    app.kubernetes.io/name: synod
    app.kubernetes.io/instance: "synod"
    app.kubernetes.io/component: services
---
apiVersion: v1
kind: Service
metadata:
  name: synod-gateway
  namespace: "synod"
  labels:
    app.kubernetes.io/name: synod
    app.kubernetes.io/instance: "synod"
    app.kubernetes.io/component: gateway
spec:
  selector:
    app.kubernetes.io/name: synod
    app.kubernetes.io/instance: "synod"
    app.kubernetes.io/component: gateway
  ports:
    - {name: http, port: 7420, targetPort: http}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: synod-gateway
  namespace: "synod"
  labels:
    app.kubernetes.io/name: synod
    app.kubernetes.io/instance: "synod"
    app.kubernetes.io/component: gateway
spec:
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
  selector:
    matchLabels:
      app.kubernetes.io/name: synod
      app.kubernetes.io/instance: "synod"
      app.kubernetes.io/component: gateway
  template:
    metadata:
      labels:
        app.kubernetes.io/component: gateway
        app.kubernetes.io/instance: synod
        app.kubernetes.io/name: synod
    spec:
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      serviceAccountName: synod-services
      automountServiceAccountToken: true
      terminationGracePeriodSeconds: 40
      topologySpreadConstraints:
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: synod
              app.kubernetes.io/instance: "synod"
              app.kubernetes.io/component: gateway
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: synod
              app.kubernetes.io/instance: "synod"
              app.kubernetes.io/component: gateway
      containers:
        - name: gateway
          image: "synod:0.2.0"
          imagePullPolicy: IfNotPresent
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources:
            limits:
              memory: 1Gi
            requests:
              cpu: 500m
              memory: 256Mi
          args: [serve, gateway]
          env:
            - name: MONGODB_PASSWORD
              valueFrom:
                secretKeyRef:
                  key: mongodb-password
                  name: synod
            - name: NATS_PASSWORD
              valueFrom:
                secretKeyRef:
                  key: nats-password
                  name: synod
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
            - name: SYNOD_ADMIN_TOKEN
              valueFrom:
                secretKeyRef:
                  key: admin-token
                  name: synod
            - name: SYNOD_DRAIN_DELAY_MS
              value: "5000"
            - name: SYNOD_HOST
              value: "0.0.0.0"
            - name: SYNOD_KUBERNETES_ACCOUNTS
              value: "{\"$(POD_NAMESPACE)/synod-runner\":{\"org\":\"default\",\"roles\":[\"runner\"]}}"
            - name: SYNOD_MONGODB_URL
              value: "mongodb://synod:$(MONGODB_PASSWORD)@synod-mongodb:27017/synod?directConnection=true"
            - name: SYNOD_NATS_URL
              value: "nats://services:$(NATS_PASSWORD)@synod-nats:4222"
            - name: SYNOD_PORT
              value: "7420"
          ports:
            - {name: http, containerPort: 7420}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: synod-builder
  namespace: "synod"
  labels:
    app.kubernetes.io/name: synod
    app.kubernetes.io/instance: "synod"
    app.kubernetes.io/component: builder
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
  selector:
    matchLabels:
      app.kubernetes.io/name: synod
      app.kubernetes.io/instance: "synod"
      app.kubernetes.io/component: builder
  template:
    metadata:
      labels:
        app.kubernetes.io/component: builder
        app.kubernetes.io/instance: synod
        app.kubernetes.io/name: synod
    spec:
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      serviceAccountName: synod-services
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 40
      topologySpreadConstraints:
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: synod
              app.kubernetes.io/instance: "synod"
              app.kubernetes.io/component: builder
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: synod
              app.kubernetes.io/instance: "synod"
              app.kubernetes.io/component: builder
      containers:
        - name: builder
          image: "synod:0.2.0"
          imagePullPolicy: IfNotPresent
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources:
            limits:
              memory: 1Gi
            requests:
              cpu: 100m
              memory: 256Mi
          args: [serve, builder]
          env:
            - name: MONGODB_PASSWORD
              valueFrom:
                secretKeyRef:
                  key: mongodb-password
                  name: synod
            - name: NATS_PASSWORD
              valueFrom:
                secretKeyRef:
                  key: nats-password
                  name: synod
            - name: SYNOD_HOST
              value: "0.0.0.0"
            - name: SYNOD_MONGODB_URL
              value: "mongodb://synod:$(MONGODB_PASSWORD)@synod-mongodb:27017/synod?directConnection=true"
            - name: SYNOD_NATS_URL
              value: "nats://services:$(NATS_PASSWORD)@synod-nats:4222"
            - name: SYNOD_PORT
              value: "7420"
          ports:
            - {name: http, containerPort: 7420}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: synod-orchestrator
  namespace: "synod"
  labels:
    app.kubernetes.io/name: synod
    app.kubernetes.io/instance: "synod"
    app.kubernetes.io/component: orchestrator
spec:
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
  selector:
    matchLabels:
      app.kubernetes.io/name: synod
      app.kubernetes.io/instance: "synod"
      app.kubernetes.io/component: orchestrator
  template:
    metadata:
      labels:
        app.kubernetes.io/component: orchestrator
        app.kubernetes.io/instance: synod
        app.kubernetes.io/name: synod
    spec:
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      serviceAccountName: synod-services
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 40
      topologySpreadConstraints:
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: synod
              app.kubernetes.io/instance: "synod"
              app.kubernetes.io/component: orchestrator
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: synod
              app.kubernetes.io/instance: "synod"
              app.kubernetes.io/component: orchestrator
      containers:
        - name: orchestrator
          image: "synod:0.2.0"
          imagePullPolicy: IfNotPresent
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources:
            limits:
              memory: 1Gi
            requests:
              cpu: 500m
              memory: 256Mi
          args: [serve, orchestrator]
          env:
            - name: MONGODB_PASSWORD
              valueFrom:
                secretKeyRef:
                  key: mongodb-password
                  name: synod
            - name: NATS_PASSWORD
              valueFrom:
                secretKeyRef:
                  key: nats-password
                  name: synod
            - name: SYNOD_HOST
              value: "0.0.0.0"
            - name: SYNOD_MONGODB_URL
              value: "mongodb://synod:$(MONGODB_PASSWORD)@synod-mongodb:27017/synod?directConnection=true"
            - name: SYNOD_NATS_URL
              value: "nats://services:$(NATS_PASSWORD)@synod-nats:4222"
            - name: SYNOD_PORT
              value: "7420"
          ports:
            - {name: http, containerPort: 7420}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: synod-leases
  namespace: "synod"
  labels:
    app.kubernetes.io/name: synod
    app.kubernetes.io/instance: "synod"
    app.kubernetes.io/component: leases
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
  selector:
    matchLabels:
      app.kubernetes.io/name: synod
      app.kubernetes.io/instance: "synod"
      app.kubernetes.io/component: leases
  template:
    metadata:
      labels:
        app.kubernetes.io/component: leases
        app.kubernetes.io/instance: synod
        app.kubernetes.io/name: synod
    spec:
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      serviceAccountName: synod-services
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 40
      topologySpreadConstraints:
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: synod
              app.kubernetes.io/instance: "synod"
              app.kubernetes.io/component: leases
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: synod
              app.kubernetes.io/instance: "synod"
              app.kubernetes.io/component: leases
      containers:
        - name: leases
          image: "synod:0.2.0"
          imagePullPolicy: IfNotPresent
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources:
            limits:
              memory: 1Gi
            requests:
              cpu: 100m
              memory: 256Mi
          args: [serve, leases]
          env:
            - name: MONGODB_PASSWORD
              valueFrom:
                secretKeyRef:
                  key: mongodb-password
                  name: synod
            - name: NATS_PASSWORD
              valueFrom:
                secretKeyRef:
                  key: nats-password
                  name: synod
            - name: SYNOD_HOST
              value: "0.0.0.0"
            - name: SYNOD_MONGODB_URL
              value: "mongodb://synod:$(MONGODB_PASSWORD)@synod-mongodb:27017/synod?directConnection=true"
            - name: SYNOD_NATS_URL
              value: "nats://services:$(NATS_PASSWORD)@synod-nats:4222"
            - name: SYNOD_PORT
              value: "7420"
          ports:
            - {name: http, containerPort: 7420}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: synod-projector
  namespace: "synod"
  labels:
    app.kubernetes.io/name: synod
    app.kubernetes.io/instance: "synod"
    app.kubernetes.io/component: projector
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
  selector:
    matchLabels:
      app.kubernetes.io/name: synod
      app.kubernetes.io/instance: "synod"
      app.kubernetes.io/component: projector
  template:
    metadata:
      labels:
        app.kubernetes.io/component: projector
        app.kubernetes.io/instance: synod
        app.kubernetes.io/name: synod
    spec:
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      serviceAccountName: synod-services
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 40
      topologySpreadConstraints:
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: synod
              app.kubernetes.io/instance: "synod"
              app.kubernetes.io/component: projector
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: synod
              app.kubernetes.io/instance: "synod"
              app.kubernetes.io/component: projector
      containers:
        - name: projector
          image: "synod:0.2.0"
          imagePullPolicy: IfNotPresent
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources:
            limits:
              memory: 1Gi
            requests:
              cpu: 100m
              memory: 256Mi
          args: [serve, projector]
          env:
            - name: MONGODB_PASSWORD
              valueFrom:
                secretKeyRef:
                  key: mongodb-password
                  name: synod
            - name: NATS_PASSWORD
              valueFrom:
                secretKeyRef:
                  key: nats-password
                  name: synod
            - name: SYNOD_HOST
              value: "0.0.0.0"
            - name: SYNOD_MONGODB_URL
              value: "mongodb://synod:$(MONGODB_PASSWORD)@synod-mongodb:27017/synod?directConnection=true"
            - name: SYNOD_NATS_URL
              value: "nats://services:$(NATS_PASSWORD)@synod-nats:4222"
            - name: SYNOD_PORT
              value: "7420"
          ports:
            - {name: http, containerPort: 7420}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: synod-connector
  namespace: "synod"
  labels:
    app.kubernetes.io/name: synod
    app.kubernetes.io/instance: "synod"
    app.kubernetes.io/component: connector
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
  selector:
    matchLabels:
      app.kubernetes.io/name: synod
      app.kubernetes.io/instance: "synod"
      app.kubernetes.io/component: connector
  template:
    metadata:
      labels:
        app.kubernetes.io/component: connector
        app.kubernetes.io/instance: synod
        app.kubernetes.io/name: synod
    spec:
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      serviceAccountName: synod-services
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 40
      topologySpreadConstraints:
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: synod
              app.kubernetes.io/instance: "synod"
              app.kubernetes.io/component: connector
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: synod
              app.kubernetes.io/instance: "synod"
              app.kubernetes.io/component: connector
      containers:
        - name: connector
          image: "synod:0.2.0"
          imagePullPolicy: IfNotPresent
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources:
            limits:
              memory: 1Gi
            requests:
              cpu: 100m
              memory: 256Mi
          args: [serve, connector]
          env:
            - name: MONGODB_PASSWORD
              valueFrom:
                secretKeyRef:
                  key: mongodb-password
                  name: synod
            - name: NATS_PASSWORD
              valueFrom:
                secretKeyRef:
                  key: nats-password
                  name: synod
            - name: SYNOD_HOST
              value: "0.0.0.0"
            - name: SYNOD_MONGODB_URL
              value: "mongodb://synod:$(MONGODB_PASSWORD)@synod-mongodb:27017/synod?directConnection=true"
            - name: SYNOD_NATS_URL
              value: "nats://services:$(NATS_PASSWORD)@synod-nats:4222"
            - name: SYNOD_PORT
              value: "7420"
            - name: SYNOD_SECRETS_DIR
              value: "/etc/synod/secrets"
          ports:
            - {name: http, containerPort: 7420}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          volumeMounts:
            - mountPath: /etc/synod/secrets/default
              name: secrets-0
              readOnly: true
      volumes:
        - name: secrets-0
          secret:
            optional: true
            secretName: synod-connections
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: synod-gateway
  namespace: "synod"
  labels:
    app.kubernetes.io/name: synod
    app.kubernetes.io/instance: "synod"
    app.kubernetes.io/component: gateway
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: synod-gateway}
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 75}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: synod-orchestrator
  namespace: "synod"
  labels:
    app.kubernetes.io/name: synod
    app.kubernetes.io/instance: "synod"
    app.kubernetes.io/component: orchestrator
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: synod-orchestrator}
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 75}
