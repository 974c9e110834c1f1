# Runs bump-one in each of repos, which name projects of the runners. See docs/guides/fleet-upgrade.md.
key: fleet-upgrade
name: Upgrade a package across repositories
description: Five canaries go first. Once a person has seen their results, the rest follow ten at a time.

input_schema:
  type: object
  required: [package, repos]
  properties:
    package: { type: string, description: "With its version, such as zod@4." }
    repos: { type: array, items: { type: string }, minItems: 5, uniqueItems: true }

labels: { package: "{{ input.package }}" }

x-bump: &bump
  harness: bump-one
  input: '{"package": input.package}'
  project: "{{ item }}"
  title: "{{ input.package }} in {{ item }}"
  budget: { max_cost_usd: 2 }

nodes:
  canaries:
    type: child_run
    config: { <<: *bump, for_each: "input.repos.slice(0, 5)" }
  go_on:
    type: human_gate
    config: { message: "The canaries pass with {{ input.package }}. Upgrade the rest?" }
  rest:
    type: child_run
    config:
      { <<: *bump, for_each: "input.repos.slice(5, size(input.repos))", max_concurrency: 10, max_failures: 5 }
  done:
    type: end
    config: { output: '{"failures": steps.rest.output.failures}' }

edges:
  - { from: canaries, to: go_on }
  - { from: go_on, to: rest }
  - { from: rest, to: done }

policies:
  budget: { max_cost_usd: 200 }
