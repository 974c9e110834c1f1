{{/*
A container's variables, from a list of maps in which the later win. An empty value is left out.
Those with a source come first, since $(NAME) finds only what stands before it.
*/}}
{{- define "synod.env" -}}
{{- $all := dict }}
{{- range . }}{{ range $name, $value := . }}{{ $_ := set $all $name $value }}{{ end }}{{ end -}}
env:
  {{- range $name, $value := $all }}
  {{- if kindIs "map" $value }}
  - name: {{ $name }}
    valueFrom:
      {{- toYaml $value | nindent 6 }}
  {{- end }}
  {{- end }}
  {{- range $name, $value := $all }}
  {{- if not (or (kindIs "map" $value) (kindIs "invalid" $value) (eq (toString $value) "")) }}
  - name: {{ $name }}
    value: {{ kindIs "string" $value | ternary $value (toJson $value) | quote }}
  {{- end }}
  {{- end }}
{{- end }}

{{/* A key of the release's Secret: (list $ KEY). */}}
{{- define "synod.secret" -}}
{secretKeyRef: {name: {{ quote (first .).Values.secretName }}, key: {{ last . }}}}
{{- end }}

{{/* Each of the following is a map for synod.env. */}}

{{- define "synod.telemetrySettings" -}}
{{- with .Values.monitoring.otlpEndpoint }}
POD_NAMESPACE: {fieldRef: {fieldPath: metadata.namespace}}
POD_NAME: {fieldRef: {fieldPath: metadata.name}}
OTEL_EXPORTER_OTLP_ENDPOINT: {{ quote . }}
{{- if $.Values.monitoring.podMonitor }}
{{- /* Scraped and pushed, each metric would count twice. */}}
OTEL_METRICS_EXPORTER: none
{{- end }}
OTEL_RESOURCE_ATTRIBUTES: k8s.namespace.name=$(POD_NAMESPACE),k8s.pod.name=$(POD_NAME)
{{- end }}
{{- end }}

{{- define "synod.serviceSettings" -}}
SYNOD_HOST: 0.0.0.0
SYNOD_PORT: "7420"
{{- if .Values.mongodb.bundled }}
MONGODB_PASSWORD: {{ include "synod.secret" (list . "mongodb-password") }}
{{- /* The member knows itself as localhost, which the driver must not follow. */}}
SYNOD_MONGODB_URL: mongodb://synod:$(MONGODB_PASSWORD)@{{ include "synod.name" (list . "mongodb") }}:27017/synod?directConnection=true
{{- else }}
SYNOD_MONGODB_URL: {{ include "synod.secret" (list . "mongodb-url") }}
{{- end }}
{{- if .Values.nats.bundled }}
NATS_PASSWORD: {{ include "synod.secret" (list . "nats-password") }}
SYNOD_NATS_URL: nats://services:$(NATS_PASSWORD)@{{ include "synod.name" (list . "nats") }}:4222
{{- else }}
SYNOD_NATS_URL: {{ include "synod.secret" (list . "nats-url") }}
{{- end }}
{{- end }}

{{- define "synod.gatewaySettings" -}}
{{- $publicUrl := include "synod.publicUrl" . }}
SYNOD_ADMIN_TOKEN: {{ include "synod.secret" (list . "admin-token") }}
{{- /* Proxies take a moment to learn that a pod is going. */}}
SYNOD_DRAIN_DELAY_MS: "5000"
SYNOD_PUBLIC_URL: {{ quote $publicUrl }}
{{- $accounts := deepCopy .Values.serviceAccounts }}
{{- if and .Values.runner.enabled (not .Values.runner.tokenSecretName) }}
POD_NAMESPACE: {fieldRef: {fieldPath: metadata.namespace}}
{{- $account := print "$(POD_NAMESPACE)/" (include "synod.name" (list . "runner")) }}
{{- $_ := set $accounts $account (dict "roles" (list "runner") "org" .Values.runner.org) }}
{{- end }}
{{- with $accounts }}
SYNOD_KUBERNETES_ACCOUNTS: {{ toJson . | quote }}
{{- end }}
{{- with .Values.oidc }}
{{- if .issuer }}
{{- if not $publicUrl }}{{ fail "oidc.issuer needs publicUrl, or an ingress." }}{{ end }}
{{- if not (or .rolesClaim .groupRoles) }}{{ fail "oidc.issuer needs oidc.rolesClaim or oidc.groupRoles." }}{{ end }}
{{- range $name, $value := omit . "groupRoles" "clientSecretName" }}
SYNOD_OIDC_{{ snakecase $name | upper }}: {{ quote $value }}
{{- end }}
{{- with .groupRoles }}
SYNOD_OIDC_GROUP_ROLES: {{ toJson . | quote }}
{{- end }}
{{- with .clientSecretName }}
SYNOD_OIDC_CLIENT_SECRET: {secretKeyRef: {name: {{ quote . }}, key: client-secret}}
{{- end }}
{{- end }}
{{- end }}
{{- end }}

{{- define "synod.connectorSettings" -}}
SYNOD_PUBLIC_URL: {{ include "synod.publicUrl" . | quote }}
SYNOD_SECRETS_DIR: /etc/synod/secrets
SYNOD_OUTBOUND_ALLOW: {{ join "," .Values.connections.outboundAllow | quote }}
{{- end }}

{{/* The connector's `volumes` and `volumeMounts`: a folder for each organisation. */}}
{{- define "synod.connectionSecrets" -}}
{{- $volumes := list }}
{{- $mounts := list }}
{{- range $org, $secret := .Values.connections.secretNames }}
{{- $name := print "secrets-" (len $volumes) }}
{{- $volumes = append $volumes (dict "name" $name "secret" (dict "secretName" $secret "optional" true)) }}
{{- $mounts = append $mounts (dict "name" $name "mountPath" (print "/etc/synod/secrets/" $org) "readOnly" true) }}
{{- end }}
{{- dict "volumes" $volumes "volumeMounts" $mounts | toYaml }}
{{- end }}

{{- define "synod.runnerSettings" -}}
{{- if eq .Values.runner.transport "http" }}
SYNOD_URL: http://{{ include "synod.name" (list . "gateway") }}:7420
{{- else if .Values.nats.bundled }}
NATS_PASSWORD: {{ include "synod.secret" (list . "nats-runner-password") }}
SYNOD_URL: nats://runner:$(NATS_PASSWORD)@{{ include "synod.name" (list . "nats") }}:4222
{{- else }}
SYNOD_URL: {{ include "synod.secret" (list . "nats-runner-url") }}
{{- end }}
SYNOD_HOST: 0.0.0.0
SYNOD_TOKEN_FILE: /etc/synod/identity/token
{{- end }}

{{/*
A client's `env`, `volumes` and `volumeMounts` for TLS, from a map of servers to (list CA_SECRET CLIENT_SECRET).
Of the first Secret only ca.crt is mounted, as it may also hold the server's key.
*/}}
{{- define "synod.tls" -}}
{{- $env := dict }}
{{- $volumes := list }}
{{- $mounts := list }}
{{- range $server, $secrets := . }}
{{- $name := print $server "-tls" }}
{{- $sources := list }}
{{- range $index, $files := list (dict "CA" "ca.crt") (dict "CERT" "tls.crt" "KEY" "tls.key") }}
{{- with index $secrets $index }}
{{- $items := list }}
{{- range $setting, $file := $files }}
{{- $_ := set $env (printf "SYNOD_%s_%s_FILE" (upper $server) $setting) (printf "/etc/synod/%s/%s" $name $file) }}
{{- $items = append $items (dict "key" $file "path" $file) }}
{{- end }}
{{- $sources = append $sources (dict "secret" (dict "name" . "items" $items)) }}
{{- end }}
{{- end }}
{{- if $sources }}
{{- $volumes = append $volumes (dict "name" $name "projected" (dict "sources" $sources)) }}
{{- $mounts = append $mounts (dict "name" $name "mountPath" (print "/etc/synod/" $name) "readOnly" true) }}
{{- end }}
{{- end }}
{{- dict "env" $env "volumes" $volumes "volumeMounts" $mounts | toYaml }}
{{- end }}
