{{- if .Values.runner.enabled }}
{{- $values := .Values.runner }}
{{- $this := list . "runner" $values }}
{{- $name := include "synod.name" $this -}}
# A StatefulSet, because a runner is known by its host name and its data folder.
apiVersion: apps/v1
kind: StatefulSet
{{ include "synod.metadata" $this }}
spec:
  {{- if not $values.autoscaling.enabled }}
  replicas: {{ $values.replicas }}
  {{- end }}
  serviceName: {{ $name }}
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      {{- include "synod.labels" $this | nindent 6 }}
  template:
    {{- include "synod.runnerPod" (list . "runner") | nindent 4 }}
  {{- include "synod.claim" (list "home" $values.storage) | nindent 2 }}
---
{{ include "synod.scaling" (append $this "StatefulSet") }}
---
apiVersion: v1
kind: ServiceAccount
{{ include "synod.metadata" $this }}
---
apiVersion: v1
kind: ConfigMap
{{ include "synod.metadata" $this }}
data:
  runner.yaml: |
    {{- include "synod.runnerConfig" . | nindent 4 }}
{{- end }}
