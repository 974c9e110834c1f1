key: design-council
name: Design council
description: Three engineers debate a question and rank the answers. The winner becomes a plan for the board.

input_schema:
  type: object
  required: [question]
  properties:
    question: { type: string, description: What the council is to decide. }

roles:
  engineer:
    instructions: Put forward the design that you would build, give evidence for it, and find the weak points of the others.
    min_instances: 3
  chair:
    instructions: The vote was tied. Pick the design that is easiest to undo if it proves wrong.
  planner:
    instructions: Turn the winning design into tasks of a day or less, with their dependencies. Heed any feedback.

nodes:
  debate:
    type: debate
    role: engineer
    # Nodes with one deliberation_key work on the same proposals.
    config: { deliberation_key: design, max_rounds: 2, prompt: "{{ input.question }}" }
  vote:
    type: vote
    role: engineer
    config: { deliberation_key: design, rule: ranked }
  tiebreak:
    type: judge
    role: chair
    config: { deliberation_key: design }
  plan:
    type: agent_task
    role: planner
  sign_off:
    type: human_gate
    config: { message: "Is this the plan for: {{ input.question }}" }
  signed:
    type: loop
    config: { until: steps.sign_off.outcome == "approved", max_iterations: 3 }
  tickets:
    type: create_flow_nodes
  done:
    type: end

edges:
  - { from: debate, to: vote }
  - { from: vote, to: plan }
  - { from: vote, to: tiebreak, on: undecided }
  - { from: tiebreak, to: plan }
  - { from: plan, to: sign_off }
  - { from: sign_off, to: signed }
  - { from: sign_off, to: signed, on: rejected }
  - { from: signed, to: plan, on: repeat }
  - { from: signed, to: tickets }
  - { from: tickets, to: done }

policies:
  budget: { max_work_items: 15, max_cost_usd: 5 }
