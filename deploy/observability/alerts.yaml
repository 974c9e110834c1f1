# Prometheus rules for one Synod deployment. Every lease manager reports the same queues, hence `max`.
groups:
  - name: synod
    rules:
      - alert: SynodServiceMissing
        expr: |
          absent(synod_service_info{component="gateway"})
          or absent(synod_service_info{component="builder"})
          or absent(synod_service_info{component="orchestrator"})
          or absent(synod_service_info{component="leases"})
          or absent(synod_service_info{component="projector"})
          or absent(synod_service_info{component="connector"})
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No replica of {{ $labels.component }} is running.
          description: A process that cannot start says why in its log. Check that MongoDB and NATS answer.

      - alert: SynodCallsFailing
        expr: |
          sum(rate(synod_calls_total{result=~"unavailable|internal"}[5m]))
          / sum(rate(synod_calls_total[5m])) > 0.05
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $value | humanizePercentage }} of calls fail through no fault of their callers."
          description: /readyz says whether the store or the bus is away. Each internal error is in a service's log.

      - alert: SynodCallsSlow
        expr: |
          histogram_quantile(0.99, sum by (le) (
            rate(synod_call_duration_seconds_bucket{operation=~"work[.].*|council[.]start_run"}[5m])
          )) > 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: One call in a hundred from agents takes over {{ $value | humanizeDuration }}.
          description: Look at MongoDB's write latency, and at the CPU of the gateways and orchestrators.

      - alert: SynodWorkWaiting
        expr: max by (queue) (synod_queue_oldest_age_seconds) > 900
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The {{ $labels.queue }} queue has had an entry for {{ $value | humanizeDuration }}.
          description: Too few agents or runners suit it. A run's waiting_on and a task's queue_reason say what is needed.

      - alert: SynodLeasesExpiring
        expr: sum by (queue) (increase(synod_lease_expiries_total{reason="expired"}[15m])) > 5
        labels: { severity: warning }
        annotations:
          summary: Holders of leases from the {{ $labels.queue }} queue keep falling silent.
          description: Agents or runners are dying, or send heartbeats too rarely for their lease_sec.

      - alert: SynodRunsFailing
        expr: |
          sum by (kind) (increase(synod_runs_ended_total{status=~"failed|interrupted"}[30m]))
          / sum by (kind) (increase(synod_runs_ended_total[30m])) > 0.25
          and sum by (kind) (increase(synod_runs_ended_total[30m])) >= 10
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanizePercentage }} of {{ $labels.kind }}s fail."
          description: List the failed ones and read their errors.

      - alert: SynodSpendHigh
        # Set this to what an hour may cost you.
        expr: sum(increase(synod_spent_usd_total[1h])) > 100
        labels: { severity: warning }
        annotations:
          summary: Agents reported {{ $value | humanize }} US dollars in the last hour.
          description: A budget in a harness's policies bounds what each run spends.

      - alert: SynodEffectsFailing
        # An effect that keeps failing is tried at least every five minutes.
        expr: sum by (kind) (increase(synod_effect_tries_total{result="failed"}[10m])) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Effects of the kind {{ $labels.kind }} keep failing.
          description: The log line "An effect failed" names each stream, with the cause. A run shows it in waiting_on.

      - alert: SynodTriggersFailing
        expr: sum by (outcome) (increase(synod_trigger_firings_total{outcome=~"failed|missed"}[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: Firings of triggers have {{ $labels.outcome }}, and started no run.
          description: synod triggers list shows each trigger's last firing, and synod triggers get says why.

      - alert: SynodConsumerBehind
        expr: max by (consumer) (synod_consumer_lag_seconds) > 60
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.consumer }} is {{ $value | humanizeDuration }} behind the event store."
          description: Behind means late claims and deadlines for leases, stale lists for projector, and late spans for traces.

      - alert: SynodStreamParked
        expr: max by (consumer) (synod_parked_streams) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.consumer }} has set aside {{ $value }} streams that it cannot process."
          description: The log line "A stream was parked" names each, with the cause. After a rollback, upgrade again.
