# For `promtool test rules`.
rule_files: [../../deploy/observability/alerts.yaml]
tests:
  - name: a healthy deployment raises nothing
    interval: 1m
    input_series:
      - { series: 'synod_service_info{component="gateway"}', values: 1x30 }
      - { series: 'synod_service_info{component="builder"}', values: 1x30 }
      - { series: 'synod_service_info{component="orchestrator"}', values: 1x30 }
      - { series: 'synod_service_info{component="leases"}', values: 1x30 }
      - { series: 'synod_service_info{component="projector"}', values: 1x30 }
      - { series: 'synod_service_info{component="connector"}', values: 1x30 }
      - { series: 'synod_calls_total{result="ok"}', values: 0+100x30 }
      - { series: 'synod_calls_total{result="lease.lost"}', values: 0+100x30 }
      - { series: 'synod_call_duration_seconds_bucket{operation="work.claim",le="0.1"}', values: 0+100x30 }
      - { series: 'synod_call_duration_seconds_bucket{operation="work.claim",le="+Inf"}', values: 0+100x30 }
      - { series: 'synod_queue_oldest_age_seconds{queue="work"}', values: 30x30 }
      - { series: 'synod_lease_expiries_total{queue="work",reason="timed_out"}', values: 0+5x30 }
      - { series: 'synod_runs_ended_total{kind="run",status="completed"}', values: 0+10x30 }
      - { series: 'synod_runs_ended_total{kind="run",status="failed"}', values: 0+1x30 }
      - { series: 'synod_runs_ended_total{kind="task",status="failed"}', values: 0x10 1x20 }
      - { series: 'synod_spent_usd_total{kind="run"}', values: 0+1x30 }
      - { series: 'synod_consumer_lag_seconds{consumer="leases"}', values: 1x30 }
      - { series: 'synod_parked_streams{consumer="leases"}', values: 0x30 }
      - { series: 'synod_effect_tries_total{kind="plan",result="failed"}', values: 0x10 3x20 }
      - { series: 'synod_trigger_firings_total{source="webhook",outcome="ignored"}', values: 0+9x30 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 30m, exp_samples: [] }

  - name: each trouble raises its alert
    interval: 1m
    input_series:
      - { series: 'synod_service_info{component="gateway"}', values: 1x30 }
      - { series: 'synod_calls_total{result="ok"}', values: 0+100x30 }
      - { series: 'synod_calls_total{result="unavailable"}', values: 0+10x30 }
      - { series: 'synod_call_duration_seconds_bucket{operation="work.claim",le="1"}', values: 0+90x30 }
      - { series: 'synod_call_duration_seconds_bucket{operation="work.claim",le="2.5"}', values: 0+100x30 }
      - { series: 'synod_call_duration_seconds_bucket{operation="work.claim",le="+Inf"}', values: 0+100x30 }
      - { series: 'synod_queue_oldest_age_seconds{queue="work"}', values: 0+60x30 }
      - { series: 'synod_lease_expiries_total{queue="work",reason="expired"}', values: 0+1x30 }
      - { series: 'synod_runs_ended_total{kind="run",status="failed"}', values: 0+1x30 }
      - { series: 'synod_spent_usd_total{kind="run"}', values: 0+10x30 }
      - { series: 'synod_consumer_lag_seconds{consumer="leases"}', values: 0+60x30 }
      - { series: 'synod_effect_tries_total{kind="plan",result="failed"}', values: 0+1x30 }
      - { series: 'synod_trigger_firings_total{source="schedule",outcome="missed"}', values: 0x20 1x10 }
      - { series: 'synod_parked_streams{consumer="leases"}', values: 1x30 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="SynodServiceMissing"}', value: 5 }
          - { labels: '{alertname="SynodCallsFailing"}', value: 1 }
          - { labels: '{alertname="SynodCallsSlow"}', value: 1 }
          - { labels: '{alertname="SynodWorkWaiting"}', value: 1 }
          - { labels: '{alertname="SynodLeasesExpiring"}', value: 1 }
          - { labels: '{alertname="SynodRunsFailing"}', value: 1 }
          - { labels: '{alertname="SynodSpendHigh"}', value: 1 }
          - { labels: '{alertname="SynodEffectsFailing"}', value: 1 }
          - { labels: '{alertname="SynodTriggersFailing"}', value: 1 }
          - { labels: '{alertname="SynodConsumerBehind"}', value: 1 }
          - { labels: '{alertname="SynodStreamParked"}', value: 1 }
