{{/* A helper that is about one component takes (list $ COMPONENT ...). */}}

{{- define "synod.prefix" -}}
{{ contains "synod" .Release.Name | ternary .Release.Name (print .Release.Name "-synod") | trunc 40 | trimSuffix "-" }}
{{- end }}

{{- define "synod.name" -}}
{{ include "synod.prefix" (first .) }}-{{ index . 1 }}
{{- end }}

{{- define "synod.services" -}}
[gateway, builder, orchestrator, leases, projector, connector]
{{- end }}

{{- define "synod.releaseLabels" -}}
app.kubernetes.io/name: synod
app.kubernetes.io/instance: {{ quote .Release.Name }}
{{- end }}

{{- define "synod.labels" -}}
{{ include "synod.releaseLabels" (first .) }}
app.kubernetes.io/component: {{ index . 1 }}
{{- end }}

{{- define "synod.metadata" -}}
metadata:
  name: {{ include "synod.name" . }}
  namespace: {{ quote (first .).Release.Namespace }}
  labels:
    {{- include "synod.labels" . | nindent 4 }}
{{- end }}

{{/* Selects the pods of several components: (list $ (list COMPONENT ...)). */}}
{{- define "synod.selector" -}}
matchLabels:
  {{- include "synod.releaseLabels" (first .) | nindent 2 }}
matchExpressions:
  - {key: app.kubernetes.io/component, operator: In, values: [{{ join ", " (index . 1) }}]}
{{- end }}

{{- define "synod.publicUrl" -}}
{{ .Values.publicUrl | default (.Values.ingress.enabled | ternary (print "https://" .Values.ingress.host) "") }}
{{- end }}
