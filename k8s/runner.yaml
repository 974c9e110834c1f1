# Rendered from the chart by `npx vitest run --project deploy manifests -u`.
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: synod-runner
  namespace: "synod"
  labels:
    app.kubernetes.io/name: synod
    app.kubernetes.io/instance: "synod"
    app.kubernetes.io/component: runner
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: synod
      app.kubernetes.io/instance: "synod"
      app.kubernetes.io/component: runner
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: synod-runner
  namespace: "synod"
  labels:
    app.kubernetes.io/name: synod
    app.kubernetes.io/instance: "synod"
    app.kubernetes.io/component: runner
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: synod-runner
  namespace: "synod"
  labels:
    app.kubernetes.io/name: synod
    app.kubernetes.io/instance: "synod"
    app.kubernetes.io/component: runner
data:
  runner.yaml: |
    contained: true
    drain_sec: 300
    slots: 2
---
# A StatefulSet, because a runner is known by its host name and its data folder.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: synod-runner
  namespace: "synod"
  labels:
    app.kubernetes.io/name: synod
    app.kubernetes.io/instance: "synod"
    app.kubernetes.io/component: runner
spec:
  replicas: 2
  serviceName: synod-runner
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app.kubernetes.io/name: synod
      app.kubernetes.io/instance: "synod"
      app.kubernetes.io/component: runner
  template:
    metadata:
      labels:
        app.kubernetes.io/component: runner
        app.kubernetes.io/instance: synod
        app.kubernetes.io/name: synod
      annotations:
        checksum/config: 79b15d586e0209d9dc003bd58b26d1074adf4f62fca4ef05464a548d820e45f3
    spec:
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      serviceAccountName: synod-runner
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 330
      topologySpreadConstraints:
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: synod
              app.kubernetes.io/instance: "synod"
              app.kubernetes.io/component: runner
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: synod
              app.kubernetes.io/instance: "synod"
              app.kubernetes.io/component: runner
      containers:
        - name: runner
          image: "synod-runner:0.2.0"
          imagePullPolicy: IfNotPresent
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources:
            limits:
              memory: 4Gi
            requests:
              cpu: 500m
              memory: 1Gi
          args: ["runner","--config","/etc/synod/config/runner.yaml","--port","7420"]
          env:
            - name: NATS_PASSWORD
              valueFrom:
                secretKeyRef:
                  key: nats-runner-password
                  name: synod
            - name: SYNOD_HOST
              value: "0.0.0.0"
            - name: SYNOD_TOKEN_FILE
              value: "/etc/synod/identity/token"
            - name: SYNOD_URL
              value: "nats://runner:$(NATS_PASSWORD)@synod-nats:4222"
          envFrom:
            - secretRef: {name: "synod-agents", optional: true}
          ports:
            - {name: http, containerPort: 7420}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          # Builds can starve it for a while, and a restart ends every agent.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 10
            failureThreshold: 12
          volumeMounts:
            - {name: home, mountPath: /home/synod}
            - {name: tmp, mountPath: /tmp}
            - {name: config, mountPath: /etc/synod/config, readOnly: true}
            - {name: identity, mountPath: /etc/synod/identity, readOnly: true}
      volumes:
        - {name: tmp, emptyDir: {}}
        - {name: config, configMap: {name: synod-runner}}
        - name: identity
          projected:
            sources:
              # The API server refuses a token for this audience, so an agent that reads it gains nothing there.
              - serviceAccountToken: {audience: synod, path: token}
  volumeClaimTemplates:
    - metadata:
        name: home
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: "20Gi"}
