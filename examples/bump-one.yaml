# The child of fleet-upgrade. Needs a runner with Claude Code and a project that has allow_commands.
key: bump-one
name: Upgrade a package in one repository
description: Claude Code upgrades a package, and mends what that breaks until the tests pass.

input_schema:
  type: object
  required: [package]
  properties:
    package: { type: string, description: "With its version, such as zod@4." }

roles:
  author:
    instructions: Change only what the upgrade needs. If predecessors holds failed tests, mend them.
    executor: { agent: claude, mode: workspace-write }

nodes:
  bump: { type: agent_task, role: author, config: { prompt: "Upgrade to {{ input.package }}." } }
  tests: { type: command, config: { run: [npm, test], check: false, timeout_sec: 900 } }
  passing: { type: loop, config: { until: steps.tests.output.passed, max_iterations: 3 } }
  done: { type: end, config: { output: steps.bump.output } }

edges:
  - { from: bump, to: tests }
  - { from: tests, to: passing }
  - { from: passing, to: bump, on: repeat }
  - { from: passing, to: done }
