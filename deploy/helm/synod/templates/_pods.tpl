{{/* The head of a pod template: (list $ COMPONENT VALUES UID CONFIG). A change of CONFIG replaces the pods. */}}
{{- define "synod.pod" -}}
{{- $root := first . }}
{{- $values := index . 2 }}
{{- $sandbox := $values.sandbox | default dict }}
{{- $annotations := deepCopy ($values.podAnnotations | default dict) }}
{{- with index . 4 }}{{ $_ := set $annotations "checksum/config" (sha256sum .) }}{{ end -}}
metadata:
  labels:
    {{- merge (include "synod.labels" . | fromYaml) ($values.podLabels | default dict) | toYaml | nindent 4 }}
  {{- with $annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- /* A Service named synod would otherwise set SYNOD_PORT to a URL. */}}
  enableServiceLinks: false
  securityContext:
    runAsNonRoot: true
    runAsUser: {{ index . 3 }}
    runAsGroup: {{ index . 3 }}
    fsGroup: {{ index . 3 }}
    fsGroupChangePolicy: OnRootMismatch
    {{- if not $sandbox.userNamespaces }}
    seccompProfile: {type: RuntimeDefault}
    {{- else }}
    {{- with $sandbox.seccompProfile }}
    seccompProfile: {type: Localhost, localhostProfile: {{ quote . }}}
    {{- else }}
    seccompProfile: {type: Unconfined}
    {{- end }}
    appArmorProfile: {type: Unconfined}
  hostUsers: false
    {{- end }}
  {{- with $sandbox.runtimeClassName }}
  runtimeClassName: {{ quote . }}
  {{- end }}
  {{- range $field, $value := pick $values "nodeSelector" "tolerations" "affinity" "priorityClassName" | merge (pick $root.Values "imagePullSecrets") }}
  {{- if $value }}
  {{- dict $field $value | toYaml | nindent 2 }}
  {{- end }}
  {{- end }}
{{- end }}

{{/* The head of a container: (list $ COMPONENT VALUES). */}}
{{- define "synod.container" -}}
{{- $values := index . 2 -}}
name: {{ index . 1 }}
image: {{ print $values.image.repository ":" ($values.image.tag | default (first .).Chart.AppVersion) | quote }}
imagePullPolicy: {{ $values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
  {{- if ($values.sandbox).userNamespaces }}
  {{- /* The kernel mounts no new /proc where parts of the old one are covered. */}}
  procMount: Unmasked
  {{- end }}
resources:
  {{- toYaml $values.resources | nindent 2 }}
{{- end }}

{{- define "synod.spread" -}}
topologySpreadConstraints:
  {{- range $key := list "topology.kubernetes.io/zone" "kubernetes.io/hostname" }}
  - topologyKey: {{ $key }}
    maxSkew: 1
    whenUnsatisfiable: ScheduleAnyway
    matchLabelKeys: [pod-template-hash]
    labelSelector:
      matchLabels:
        {{- include "synod.labels" $ | nindent 8 }}
  {{- end }}
{{- end }}

{{/* A workload's disruption budget and autoscaler: (list $ COMPONENT VALUES KIND). */}}
{{- define "synod.scaling" -}}
{{- $values := index . 2 -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "synod.metadata" . }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "synod.labels" . | nindent 6 }}
{{- if $values.autoscaling.enabled }}
{{- if or (lt (int $values.replicas) 1) (gt (int $values.replicas) (int $values.autoscaling.maxReplicas)) }}
{{- fail (printf "With autoscaling, %[1]s.replicas must be from 1 to %[1]s.autoscaling.maxReplicas." (index . 1)) }}
{{- end }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
{{ include "synod.metadata" . }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: {{ index . 3 }}, name: {{ include "synod.name" . }}}
  minReplicas: {{ $values.replicas }}
  maxReplicas: {{ $values.autoscaling.maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ $values.autoscaling.targetCpuPercent }}}
{{- end }}
{{- end }}

{{/* A StatefulSet's volume: (list NAME STORAGE). */}}
{{- define "synod.claim" -}}
volumeClaimTemplates:
  - metadata:
      name: {{ first . }}
    spec:
      accessModes: [ReadWriteOnce]
      {{- with (last .).className }}
      storageClassName: {{ quote . }}
      {{- end }}
      resources:
        requests: {storage: {{ quote (last .).size }}}
{{- end }}
