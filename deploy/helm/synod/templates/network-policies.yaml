{{- /* (list $ COMPONENT) */}}
{{- define "synod.policy" -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "synod.metadata" . }}
spec:
  podSelector:
    matchLabels:
      {{- include "synod.labels" . | nindent 6 }}
{{- end }}

{{- if .Values.networkPolicy.enabled }}
{{- $values := .Values.networkPolicy }}
{{- $services := include "synod.services" . | fromYamlArray }}
{{- $runners := include "synod.runnerComponents" . | fromYamlArray }}
{{- $overNats := eq .Values.runner.transport "nats" -}}
# Only scrapers may connect to a pod of the release, unless a policy below says more.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "synod.metadata" (list . "all") }}
spec:
  podSelector:
    matchLabels:
      {{- include "synod.releaseLabels" . | nindent 6 }}
  policyTypes: [Ingress]
  {{- with $values.metricsFrom }}
  ingress:
    - ports: [{port: 7420}]
      from:
        {{- toYaml . | nindent 8 }}
  {{- end }}
---
{{ include "synod.policy" (list . "gateway") }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 7420}]
      {{- with $values.gatewayFrom }}
      from:
        {{- toYaml . | nindent 8 }}
        - podSelector:
            {{- include "synod.selector" (list $ $runners) | nindent 12 }}
      {{- end }}
{{- if .Values.mongodb.bundled }}
---
{{ include "synod.policy" (list . "mongodb") }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: 27017}]
      from:
        - podSelector:
            {{- include "synod.selector" (list . $services) | nindent 12 }}
{{- end }}
{{- if .Values.nats.bundled }}
---
{{ include "synod.policy" (list . "nats") }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: 4222}]
      from:
        - podSelector:
            {{- include "synod.selector" (list . ($overNats | ternary (concat $services $runners) $services)) | nindent 12 }}
{{- end }}
---
{{ include "synod.policy" (list . "connector") }}
  policyTypes: [Egress]
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    {{- range $server, $port := dict "mongodb" 27017 "nats" 4222 }}
    - ports: [{port: {{ $port }}}]
      {{- if (index $.Values $server).bundled }}
      to:
        - podSelector:
            {{- include "synod.selector" (list $ (list $server)) | nindent 12 }}
      {{- end }}
    {{- end }}
    {{- if .Values.monitoring.otlpEndpoint }}
    - ports: [{port: 4317}, {port: 4318}]
    {{- end }}
    {{- with $values.connectorEgress }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{- range $runner := .Values.runner.enabled | ternary $runners list }}
---
{{ include "synod.policy" (list $ $runner) }}
  policyTypes: [Egress]
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    - ports: [{port: {{ $overNats | ternary 4222 7420 }}}]
      {{- if or $.Values.nats.bundled (not $overNats) }}
      to:
        - podSelector:
            {{- include "synod.selector" (list $ (list ($overNats | ternary "nats" "gateway"))) | nindent 12 }}
      {{- end }}
    {{- if $.Values.monitoring.otlpEndpoint }}
    - ports: [{port: 4317}, {port: 4318}]
    {{- end }}
    {{- with $values.runnerEgress }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{- end }}
{{- end }}
