# Rendered from the chart by `npx vitest run --project deploy manifests -u`.
---
# Only scrapers may connect to a pod of the release, unless a policy below says more.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: synod-all
  namespace: "synod"
  labels:
    app.kubernetes.io/name: synod
    app.kubernetes.io/instance: "synod"
    app.kubernetes.io/component: all
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: synod
      app.kubernetes.io/instance: "synod"
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 7420}]
      from:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: monitoring
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: synod-gateway
  namespace: "synod"
  labels:
    app.kubernetes.io/name: synod
    app.kubernetes.io/instance: "synod"
    app.kubernetes.io/component: gateway
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: synod
      app.kubernetes.io/instance: "synod"
      app.kubernetes.io/component: gateway
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 7420}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: synod-mongodb
  namespace: "synod"
  labels:
    app.kubernetes.io/name: synod
    app.kubernetes.io/instance: "synod"
    app.kubernetes.io/component: mongodb
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: synod
      app.kubernetes.io/instance: "synod"
      app.kubernetes.io/component: mongodb
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: 27017}]
      from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: synod
              app.kubernetes.io/instance: "synod"
            matchExpressions:
              - {key: app.kubernetes.io/component, operator: In, values: [gateway, builder, orchestrator, leases, projector, connector]}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: synod-nats
  namespace: "synod"
  labels:
    app.kubernetes.io/name: synod
    app.kubernetes.io/instance: "synod"
    app.kubernetes.io/component: nats
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: synod
      app.kubernetes.io/instance: "synod"
      app.kubernetes.io/component: nats
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: 4222}]
      from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: synod
              app.kubernetes.io/instance: "synod"
            matchExpressions:
              - {key: app.kubernetes.io/component, operator: In, values: [gateway, builder, orchestrator, leases, projector, connector, runner]}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: synod-connector
  namespace: "synod"
  labels:
    app.kubernetes.io/name: synod
    app.kubernetes.io/instance: "synod"
    app.kubernetes.io/component: connector
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: synod
      app.kubernetes.io/instance: "synod"
      app.kubernetes.io/component: connector
  policyTypes: [Egress]
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    - ports: [{port: 27017}]
      to:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: synod
              app.kubernetes.io/instance: "synod"
            matchExpressions:
              - {key: app.kubernetes.io/component, operator: In, values: [mongodb]}
    - ports: [{port: 4222}]
      to:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: synod
              app.kubernetes.io/instance: "synod"
            matchExpressions:
              - {key: app.kubernetes.io/component, operator: In, values: [nats]}
    - to:
      - ipBlock:
          cidr: 0.0.0.0/0
          except:
          - 10.0.0.0/8
          - 100.64.0.0/10
          - 169.254.0.0/16
          - 172.16.0.0/12
          - 192.168.0.0/16
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: synod-runner
  namespace: "synod"
  labels:
    app.kubernetes.io/name: synod
    app.kubernetes.io/instance: "synod"
    app.kubernetes.io/component: runner
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: synod
      app.kubernetes.io/instance: "synod"
      app.kubernetes.io/component: runner
  policyTypes: [Egress]
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    - ports: [{port: 4222}]
      to:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: synod
              app.kubernetes.io/instance: "synod"
            matchExpressions:
              - {key: app.kubernetes.io/component, operator: In, values: [nats]}
    - to:
      - ipBlock:
          cidr: 0.0.0.0/0
          except:
          - 10.0.0.0/8
          - 100.64.0.0/10
          - 169.254.0.0/16
          - 172.16.0.0/12
          - 192.168.0.0/16
