{{- $mongodbSecrets := list .Values.mongodb.tls.secretName .Values.mongodb.tls.clientSecretName }}
{{- $natsSecrets := list .Values.nats.tls.secretName .Values.nats.tls.clientSecretName }}
{{- $tls := include "synod.tls" (dict "mongodb" $mongodbSecrets "nats" $natsSecrets) | fromYaml }}
{{- $telemetry := include "synod.telemetrySettings" . | fromYaml }}
{{- $settings := include "synod.serviceSettings" . | fromYaml }}
{{- range $name := include "synod.services" . | fromYamlArray }}
{{- $own := index $.Values $name }}
{{- $values := mergeOverwrite (deepCopy $.Values.services) $own }}
{{- $this := list $ $name $values }}
{{- $access := eq $name "gateway" | ternary (include "synod.gatewaySettings" $ | fromYaml) dict }}
{{- $secrets := dict "volumes" list "volumeMounts" list }}
{{- if eq $name "connector" }}
{{- $access = include "synod.connectorSettings" $ | fromYaml }}
{{- $secrets = include "synod.connectionSecrets" $ | fromYaml }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
{{ include "synod.metadata" $this }}
spec:
  {{- if not $values.autoscaling.enabled }}
  replicas: {{ $values.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
  selector:
    matchLabels:
      {{- include "synod.labels" $this | nindent 6 }}
  template:
    {{- include "synod.pod" (concat $this (list 10001 "")) | nindent 4 }}
      serviceAccountName: {{ include "synod.name" (list $ "services") }}
      {{- /* With its token, a gateway reads the keys that sign service-account tokens. */}}
      automountServiceAccountToken: {{ hasKey $access "SYNOD_KUBERNETES_ACCOUNTS" }}
      terminationGracePeriodSeconds: 40
      {{- include "synod.spread" $this | nindent 6 }}
      containers:
        - {{ include "synod.container" $this | indent 10 | trim }}
          args: [serve, {{ $name }}]
          {{- include "synod.env" (list $telemetry $settings $tls.env $access $.Values.env $.Values.services.env $own.env) | nindent 10 }}
          ports:
            - {name: http, containerPort: 7420}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          {{- with concat $tls.volumeMounts $secrets.volumeMounts $values.volumeMounts }}
          volumeMounts:
            {{- toYaml . | nindent 12 }}
          {{- end }}
      {{- with concat $tls.volumes $secrets.volumes $values.volumes }}
      volumes:
        {{- toYaml . | nindent 8 }}
      {{- end }}
---
{{ include "synod.scaling" (append $this "Deployment") }}
{{- end }}
---
apiVersion: v1
kind: ServiceAccount
{{ include "synod.metadata" (list . "services") }}
---
apiVersion: v1
kind: Service
{{ include "synod.metadata" (list . "gateway") }}
spec:
  selector:
    {{- include "synod.labels" (list . "gateway") | nindent 4 }}
  ports:
    - {name: http, port: 7420, targetPort: http}
