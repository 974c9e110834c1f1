// The fields of Kubernetes objects that the tests read.

export interface Probe {
  httpGet?: { path: string; port: string };
  tcpSocket?: { port: string };
  exec?: { command: string[] };
}

export interface Variable {
  name: string;
  value?: string;
  valueFrom?: { secretKeyRef?: { name: string; key: string }; fieldRef?: { fieldPath: string } };
}

export interface Container {
  name: string;
  image: string;
  command?: string[];
  args?: string[];
  env: Variable[];
  ports?: { name: string; containerPort: number }[];
  volumeMounts?: { name: string; mountPath: string }[];
  startupProbe?: Probe;
  readinessProbe?: Probe;
  livenessProbe?: Probe;
}

export interface Projection {
  secret?: { name: string; items: { key: string; path: string }[] };
  serviceAccountToken?: { audience: string; path: string };
}

export interface Volume {
  name: string;
  emptyDir?: object;
  configMap?: { name: string };
  secret?: { secretName: string; optional?: boolean };
  projected?: { sources: Projection[] };
}

export interface PodSpec {
  containers: [Container];
  volumes?: Volume[];
  serviceAccountName?: string;
  automountServiceAccountToken: boolean;
}

interface Metadata {
  name: string;
  labels: Record<string, string>;
}

export interface Workload {
  kind: 'Deployment' | 'StatefulSet';
  metadata: Metadata;
  spec: { template: { metadata: Metadata; spec: PodSpec } };
}

export interface Service {
  kind: 'Service';
  metadata: Metadata;
  spec: { selector?: Record<string, string>; ports: { port: number; targetPort: string }[] };
}

export interface Data {
  kind: 'Secret' | 'ConfigMap';
  metadata: Metadata;
  data: Record<string, string>;
}
