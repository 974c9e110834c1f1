key: review-with-rework
name: Review with rework
description: A writer drafts, two reviewers read it side by side until both approve, and a person signs off or sends it back.

input_schema:
  type: object
  required: [topic]
  properties:
    topic: { type: string }

roles:
  writer:
    instructions: Write short, plain prose. If reviewers or feedback ask for changes, make all of them.
    output_schema:
      type: object
      required: [text]
      properties:
        text: { type: string }
  reviewer:
    instructions: Approve only what you would publish as it stands.
    output_schema:
      type: object
      required: [verdict, findings]
      properties:
        verdict: { type: string, enum: [approved, changes_requested] }
        findings: { type: array, items: { type: string } }

nodes:
  draft:
    type: agent_task
    role: writer
    # A later pass finds the last draft in its context, with the reviews or the person's comment.
    config: { prompt: "Write a release note about {{ input.topic }}." }
  check_facts:
    type: review
    role: reviewer
    config: { prompt: "Is every statement in the draft exact?" }
  check_style:
    type: review
    role: reviewer
    config: { prompt: "Is the draft clear to a newcomer?" }
  rework:
    type: loop
    config:
      until: steps.check_facts.output.verdict == "approved" && steps.check_style.output.verdict == "approved"
      max_iterations: 3
  sign_off:
    type: human_gate
    config:
      message: "Publish the note about {{ input.topic }}?"
      subject: steps.draft.output
  signed:
    type: loop
    config: { until: steps.sign_off.outcome == "approved", max_iterations: 3 }
  done:
    type: end
    config: { output: steps.draft.output }

edges:
  # Two edges out of one node fork, and two edges into one node join.
  - { from: draft, to: check_facts }
  - { from: draft, to: check_style }
  - { from: check_facts, to: rework }
  - { from: check_style, to: rework }
  - { from: rework, to: draft, on: repeat }
  - { from: rework, to: sign_off }
  - { from: sign_off, to: signed }
  - { from: sign_off, to: signed, on: rejected }
  - { from: signed, to: draft, on: repeat }
  - { from: signed, to: done }
