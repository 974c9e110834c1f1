# Needs a runner with Claude Code, and a project with a connection and allow_commands. See docs/guides/ticket-to-pull-request.md.
key: ticket-to-merge
name: From a ticket to a merged pull request
description: Claude Code makes a change and opens a pull request, then mends it until it is merged or closed.

input_schema:
  type: object
  required: [title, ticket]
  properties:
    title: { type: string, description: The title of the pull request. }
    ticket: { type: string, description: What to change. }

roles:
  author:
    instructions: >-
      Change only what the ticket needs, and nothing if that is done already. If predecessors holds failed
      tests, failed checks or reviewers' comments, mend what they point to.
    executor: { agent: claude, mode: workspace-write }

nodes:
  write: { type: agent_task, role: author, config: { prompt: "{{ input.title }}\n\n{{ input.ticket }}" } }
  tests: { type: command, config: { run: [npm, test], check: false, timeout_sec: 900 } }
  passing: { type: loop, config: { until: steps.tests.output.passed, max_iterations: 3 } }
  propose: { type: pull_request, config: { title: "{{ input.title }}", body: "{{ input.ticket }}" } }
  # A first pass that changes nothing opens no pull request. After a later one, there is still one to watch.
  is_open: { type: condition, config: { expression: steps.propose.output.number != null } }
  watch: { type: watch_pull_request }
  over:
    { type: loop, config: { until: 'steps.watch.output.event in ["merged", "closed"]', max_iterations: 10 } }
  done:
    { type: end, config: { output: '{"result": steps.watch.output.event, "url": steps.watch.output.url}' } }
  needless: { type: end, config: { output: '{"result": "unchanged", "url": null}' } }

edges:
  - { from: write, to: tests }
  - { from: tests, to: passing }
  - { from: passing, to: write, on: repeat }
  - { from: passing, to: propose }
  - { from: propose, to: is_open }
  - { from: propose, to: is_open, on: unchanged }
  - { from: is_open, to: watch, on: "true" }
  - { from: is_open, to: needless, on: "false" }
  - { from: watch, to: over }
  - { from: over, to: write, on: repeat }
  - { from: over, to: done }

policies:
  budget: { max_cost_usd: 10 }
