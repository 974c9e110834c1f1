{{- if and .Values.runner.enabled .Values.runner.jobs.enabled }}
{{- $values := .Values.runner.jobs }}
{{- $this := list . "runner-job" }}
{{- $query := printf `max(synod_runner_work_waiting{namespace="%s", pod=~"%s-.*"})` .Release.Namespace (include "synod.name" (list . "leases")) -}}
apiVersion: keda.sh/v1alpha1
kind: ScaledJob
{{ include "synod.metadata" $this }}
spec:
  pollingInterval: {{ $values.pollingSec }}
  maxReplicaCount: {{ $values.maxPods }}
  successfulJobsHistoryLimit: 3
  failedJobsHistoryLimit: 3
  # An upgrade leaves running jobs to finish.
  rollout: {strategy: gradual}
  # The gauge leaves out the items that pods have taken.
  scalingStrategy: {strategy: accurate}
  triggers:
    - type: prometheus
      metadata:
        serverAddress: {{ $values.prometheusUrl | required "runner.jobs needs runner.jobs.prometheusUrl." | quote }}
        query: {{ $values.query | default $query | quote }}
        threshold: "1"
        # A query that finds nothing is then an error that KEDA reports, and not an empty queue.
        ignoreNullValues: "false"
  jobTargetRef:
    # Synod offers the item again, as far as its harness allows.
    backoffLimit: 0
    template:
      {{- include "synod.runnerPod" $this | nindent 6 }}
{{- end }}
