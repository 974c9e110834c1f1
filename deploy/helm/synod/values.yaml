# The Secret that you make before installing. No value in this chart is a secret. Its keys are:
#   admin-token                          always
#   mongodb-password                     or, with mongodb.bundled false, mongodb-url
#   nats-password, nats-runner-password  or, with nats.bundled false, nats-url and nats-runner-url
secretName: synod

imagePullSecrets: []

# Variables for all seven workloads. A value is text, or a `valueFrom` source such as {secretKeyRef: {name: a, key: b}}.
env: {}

# What the six services have in common. Each can override any of it under its own name.
services:
  image:
    repository: synod
    # Empty, the chart's appVersion. It may end in @sha256:DIGEST.
    tag: ""
    pullPolicy: IfNotPresent
  # Without autoscaling the number of replicas, and with it the least number.
  replicas: 2
  # It needs the cluster's metrics server.
  autoscaling:
    enabled: false
    maxReplicas: 10
    targetCpuPercent: 75
  # Without a CPU limit, as throttling would delay heartbeats.
  resources:
    requests: { cpu: 100m, memory: 256Mi }
    limits: { memory: 1Gi }
  env: {}
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""
  volumes: []
  volumeMounts: []

gateway:
  autoscaling: { enabled: true }
  resources:
    requests: { cpu: 500m }
builder: {}
orchestrator:
  autoscaling: { enabled: true }
  resources:
    requests: { cpu: 500m }
leases: {}
projector: {}
connector: {}

# What the connector alone is given, as in docs/integrations/connections.md.
connections:
  # For each organisation, the Secret whose keys are its secrets. It need not exist yet.
  secretNames: { default: synod-connections }
  # The names and ranges that it may call although they are private. networkPolicy.connectorEgress must allow them too.
  outboundAllow: []

runner:
  enabled: true
  image:
    repository: synod-runner
    tag: ""
    pullPolicy: IfNotPresent
  # nats or http. Either way, every call goes to a gateway.
  transport: nats
  # The organisation whose work it takes, signed in by its service account.
  org: default
  # In place of the service account: a Secret whose key `token` is a token with the role runner.
  tokenSecretName: ""
  # Every key of this Secret becomes a variable, such as ANTHROPIC_API_KEY. It need not exist.
  agentSecretName: synod-agents
  # The runner's config file, as in docs/runners/runners.md.
  config:
    slots: 2
    drain_sec: 300
    # The restricted profile denies what bubblewrap needs, so the pod is what holds an agent. It has no token but the
    # runner's own. Mount nothing else into it, or use `sandbox`.
    contained: true
  # Confines each agent inside the pod, with bubblewrap. It needs one of userNamespaces and runtimeClassName.
  sandbox:
    # basic or strict. A runner that cannot have it does not start.
    mode: ""
    # The pod gets a user namespace, an unmasked /proc and no seccomp or AppArmor profile. It needs Kubernetes 1.33,
    # and a namespace whose pod security level is privileged.
    userNamespaces: false
    # With userNamespaces, in place of no seccomp profile: one on the nodes that allows unshare, mount and pivot_root.
    seccompProfile: ""
    # A runtime with a kernel of its own, such as gVisor or Kata, that lets a pod make user namespaces.
    runtimeClassName: ""
  # A new pod for each work item of a harness. It needs KEDA, and a Prometheus that scrapes the services.
  # Tasks and sessions stay with the `replicas`, which take harness work too. Set those to 0 to leave it all to jobs.
  jobs:
    enabled: false
    # Such as http://prometheus.monitoring:9090.
    prometheusUrl: ""
    # Empty, the release's synod_runner_work_waiting, by the labels that `monitoring.podMonitor` gives it.
    query: ""
    maxPods: 20
    pollingSec: 10
    # A pod that has found no work by then exits.
    waitSec: 60
  # Its home folder: clones, agents' threads and what reverts need.
  storage:
    size: 20Gi
    className: ""
  # With one, tasks are refused while it is replaced.
  replicas: 2
  # Off, because an agent that waits for its model uses no CPU, and a runner that goes takes its threads along.
  autoscaling:
    enabled: false
    maxReplicas: 10
    targetCpuPercent: 75
  resources:
    requests: { cpu: 500m, memory: 1Gi }
    limits: { memory: 4Gi }

mongodb:
  # One member, so Synod is away while it restarts. For production, bring a replica set of three.
  bundled: true
  image:
    repository: mongo
    tag: "8.0"
    pullPolicy: IfNotPresent
  tls:
    # A Secret with ca.crt. For the bundled server, also with its tls.crt and tls.key.
    secretName: ""
    # A Secret with tls.crt and tls.key, for a server that wants a client certificate.
    clientSecretName: ""
  storage:
    size: 20Gi
    className: ""
  resources:
    requests: { cpu: 500m, memory: 1Gi }
    limits: { memory: 2Gi }

nats:
  # One server. It keeps nothing that Synod cannot lose, so it has no volume.
  bundled: true
  image:
    repository: nats
    tag: 2.12-alpine
    pullPolicy: IfNotPresent
  tls:
    secretName: ""
    clientSecretName: ""
    # The runners' client certificate. They never get that of the services.
    runnerSecretName: ""
  resources:
    requests: { cpu: 100m, memory: 128Mi }
    limits: { memory: 1Gi }

ingress:
  enabled: false
  host: ""
  className: ""
  annotations: {}
  tlsSecretName: ""
  # /metrics needs no token, so the ingress sends it to a Service without pods.
  hideMetrics: true

# Empty, https:// and the ingress's host.
publicUrl: ""

# Single sign-on, as in docs/security.md. An empty value leaves Synod's default.
oidc:
  issuer: ""
  audience: ""
  principalClaim: ""
  orgClaim: ""
  groupsClaim: ""
  rolesClaim: ""
  groupRoles: {}
  scopes: ""
  clientId: ""
  # The public client for synod login.
  cliClientId: ""
  # Commas separate the items of these two.
  trustedClients: ""
  agentRoles: ""
  # A Secret whose key `client-secret` goes with clientId.
  clientSecretName: ""

# Other pods that may call Synod with their service accounts, such as {ci/deployer: {roles: [operator]}}.
serviceAccounts: {}

networkPolicy:
  enabled: true
  # The peers that may call a gateway, besides runners and scrapers. Empty, anyone.
  gatewayFrom: []
  metricsFrom:
    - namespaceSelector:
        matchLabels: { kubernetes.io/metadata.name: monitoring }
  # Rules for where a runner's agents may connect. The default is the internet without private and link-local ranges.
  runnerEgress:
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
  # The same for the connector, besides MongoDB, NATS and a collector on their usual ports.
  connectorEgress:
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]

monitoring:
  # Where traces and metrics go, such as http://collector.monitoring:4318.
  otlpEndpoint: ""
  # This and `alerts` need the Prometheus operator's custom resources.
  podMonitor: false
  # --set-file monitoring.alerts=deploy/observability/alerts.yaml
  alerts: ""
  # --set-file monitoring.dashboard=deploy/observability/dashboard.json, for Grafana's sidecar.
  dashboard: ""
  # Labels by which your Prometheus selects its custom resources.
  labels: {}
