{{- define "synod.runnerComponents" -}}
{{ .Values.runner.jobs.enabled | ternary "[runner, runner-job]" "[runner]" }}
{{- end }}

{{/* A runner that is to confine its agents must not fall back on its container. */}}
{{- define "synod.runnerConfig" -}}
{{- $sandbox := .Values.runner.sandbox }}
{{- if and $sandbox.mode (not (or $sandbox.userNamespaces $sandbox.runtimeClassName)) }}
{{- fail "runner.sandbox.mode needs runner.sandbox.userNamespaces or runner.sandbox.runtimeClassName." }}
{{- end }}
{{- if and $sandbox.userNamespaces (not $sandbox.mode) }}
{{- fail "runner.sandbox.userNamespaces needs runner.sandbox.mode, or it only loosens the pod." }}
{{- end }}
{{- toYaml ($sandbox.mode | empty | ternary .Values.runner.config (omit .Values.runner.config "contained")) }}
{{- end }}

{{/* A runner's pod template: (list $ COMPONENT). That of runner-job takes one item, and keeps nothing. */}}
{{- define "synod.runnerPod" -}}
{{- $root := first . }}
{{- $isJob := eq (last .) "runner-job" }}
{{- $values := $root.Values.runner }}
{{- $this := append . $values }}
{{- $name := include "synod.name" (list $root "runner") }}
{{- $natsSecrets := list $root.Values.nats.tls.secretName $root.Values.nats.tls.runnerSecretName }}
{{- $tls := include "synod.tls" (eq $values.transport "nats" | ternary (dict "nats" $natsSecrets) dict) | fromYaml }}
{{- $telemetry := include "synod.telemetrySettings" $root | fromYaml }}
{{- $connection := include "synod.runnerSettings" $root | fromYaml }}
{{- $args := list "runner" "--config" "/etc/synod/config/runner.yaml" "--port" "7420" }}
{{- with $values.sandbox.mode }}{{ $args = concat $args (list "--sandbox" .) }}{{ end }}
{{- if $isJob }}{{ $args = concat $args (list "--once" "--wait" (printf "%ds" (int $values.jobs.waitSec))) }}{{ end }}
{{- include "synod.pod" (concat $this (list 10001 (include "synod.runnerConfig" $root))) }}
  serviceAccountName: {{ $name }}
  automountServiceAccountToken: false
  terminationGracePeriodSeconds: {{ add $values.config.drain_sec 30 }}
  {{- if $isJob }}
  restartPolicy: Never
  {{- else }}
  {{- include "synod.spread" $this | nindent 2 }}
  {{- end }}
  containers:
    - {{ include "synod.container" $this | indent 6 | trim }}
      args: {{ toJson $args }}
      {{- include "synod.env" (list $telemetry $connection $tls.env $root.Values.env $values.env) | nindent 6 }}
      {{- with $values.agentSecretName }}
      envFrom:
        - secretRef: {name: {{ quote . }}, optional: true}
      {{- end }}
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
        {{- with concat $tls.volumeMounts ($values.volumeMounts | default list) }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
  volumes:
    {{- if $isJob }}
    - {name: home, emptyDir: {sizeLimit: {{ quote $values.storage.size }}}}
    {{- end }}
    - {name: tmp, emptyDir: {}}
    - {name: config, configMap: {name: {{ $name }}}}
    - name: identity
      projected:
        sources:
          {{- with $values.tokenSecretName }}
          - secret: {name: {{ quote . }}, items: [{key: token, path: token}]}
          {{- else }}
          # The API server refuses a token for this audience, so an agent that reads it gains nothing there.
          - serviceAccountToken: {audience: synod, path: token}
          {{- end }}
    {{- with concat $tls.volumes ($values.volumes | default list) }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{- end }}
