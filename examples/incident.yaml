# Start it for each alert. Say that the alert is over with:
#   synod runs signal incident recovered --key SERVICE
# triggers/incident.yaml has Alertmanager do both.
key: incident
name: Incident
description: An agent investigates an alert, a person chooses the remedy, and the run ends once the service recovers.

input_schema:
  type: object
  required: [service, alert]
  properties:
    service: { type: string }
    alert: { type: string, description: What the monitor says. }

# An alert that repeats joins the live run. One that comes after its end starts another.
concurrency: { key: "{{ input.service }}", limit: 1, when_full: join }
labels: { service: "{{ input.service }}" }

roles:
  investigator:
    instructions: Find the likeliest cause, and change nothing. If feedback has a comment, follow it up.
  responder:
    instructions: Carry out the remedy that was chosen, and nothing else.

nodes:
  investigate:
    type: agent_task
    role: investigator
    config: { prompt: "{{ input.service }} alerts: {{ input.alert }}" }
  choose:
    type: human_gate
    config:
      message: "What shall be done about {{ input.service }}? Reject to have it looked into again."
      options: [rollback, scale, ignore]
      # To wake others after a quarter of an hour, name the groups of your identity provider:
      # approvers: [group:on-call]
      # escalate: { after_sec: 900, add: [group:managers] }
  chosen:
    type: loop
    config: { until: steps.choose.outcome == "approved", max_iterations: 3 }
  acts:
    type: condition
    config: { expression: steps.choose.output.option != "ignore" }
  remedy:
    type: agent_task
    role: responder
    config: { prompt: "The remedy for {{ input.service }} is: {{ steps.choose.output.option }}." }
  settled:
    type: wait
    config: { signal: recovered, timeout_sec: 1800 }
  done:
    type: end
    config: { output: '{"remedy": steps.choose.output.option}' }

edges:
  - { from: investigate, to: choose }
  - { from: choose, to: chosen }
  - { from: choose, to: chosen, on: rejected }
  - { from: chosen, to: investigate, on: repeat }
  - { from: chosen, to: acts }
  - { from: acts, to: remedy, on: "true" }
  - { from: acts, to: settled, on: "false" }
  - { from: remedy, to: settled }
  - { from: settled, to: done }
