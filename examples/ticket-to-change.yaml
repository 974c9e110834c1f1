# Needs runners with Claude Code, Codex and a project that has allow_commands. See docs/harnesses/code.md.
key: ticket-to-change
name: From a ticket to a patch
description: Claude Code works on a ticket until the tests pass and Codex agrees. A person then accepts the patch, or sends it back.

input_schema:
  type: object
  required: [ticket]
  properties:
    ticket: { type: string, description: "What is wrong or missing, and how to tell that it is done." }

roles:
  author:
    instructions: >-
      Resolve the ticket, and cover the change with a test. Leave unrelated code alone. If predecessors holds
      failed tests or a review, or feedback a person's comment, deal with every point in them.
    executor: { agent: claude, mode: workspace-write }
  critic:
    instructions: Look for bugs, missing cases and changes that the ticket does not ask for. Do not object to style.
    executor: { agent: codex }
    output_schema:
      type: object
      additionalProperties: false
      required: [findings, verdict]
      properties:
        findings:
          { type: array, items: { type: string }, description: Each names a file and what must change. }
        verdict: { type: string, enum: [approved, changes_requested] }

nodes:
  write:
    type: agent_task
    role: author
    config: { prompt: "{{ input.ticket }}" }
  tests:
    type: command
    # Failing tests are for the loop to act on, so they must not fail the step.
    config: { run: [npm, test], check: false, timeout_sec: 900 }
  review:
    type: review
    role: critic
  good_enough:
    type: loop
    config:
      until: steps.review.output.verdict == "approved" && steps.tests.output.passed
      max_iterations: 4
  accept:
    type: human_gate
    config: { message: The tests pass and the reviewer agrees. Take this patch? }
  accepted:
    type: loop
    config: { until: steps.accept.outcome == "approved", max_iterations: 3 }
  done:
    type: end

edges:
  - { from: write, to: tests }
  - { from: write, to: review }
  - { from: tests, to: good_enough }
  - { from: review, to: good_enough }
  - { from: good_enough, to: write, on: repeat }
  - { from: good_enough, to: accept }
  - { from: accept, to: accepted }
  - { from: accept, to: accepted, on: rejected }
  - { from: accepted, to: write, on: repeat }
  - { from: accepted, to: done }

policies:
  budget: { max_cost_usd: 10 }
