# Has Alertmanager start and end runs of ../incident.yaml:
#   synod secrets set alertmanager
#   synod triggers apply examples/triggers/incident.yaml
# Alertmanager posts each notification to both triggers' URLs, and groups its alerts by service.

# An alert that repeats is a new delivery. The harness's concurrency key makes it join the live run.
key: alert-firing
harness_id: incident
webhook:
  verify: bearer
  secret: alertmanager
  filter: event.body.status == "firing"
title: "{{ event.body.groupLabels.service }}: {{ event.body.alerts[0].labels.alertname }}"
input: |
  {
    "service": event.body.groupLabels.service,
    "alert": event.body.alerts
      .filter(alert, alert.status == "firing")
      .map(alert, alert.annotations.?summary.orValue(alert.labels.alertname))
      .join("\n")
  }

---
key: alert-resolved
harness_id: incident
webhook:
  verify: bearer
  secret: alertmanager
  filter: event.body.status == "resolved"
signal:
  name: recovered
  concurrency_key: "{{ event.body.groupLabels.service }}"
