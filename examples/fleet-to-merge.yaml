# Runs ticket-to-merge in each repository of an owner on the connection corp. See docs/guides/fleet-upgrade.md.
key: fleet-to-merge
name: Upgrade a package everywhere
description: Opens a pull request in each repository that needs the upgrade, and ends when all are merged or closed.

input_schema:
  type: object
  required: [owner, package]
  properties:
    owner: { type: string, description: "An organisation, a group or a user." }
    package: { type: string, description: "With its version, such as zod@4." }

labels: { package: "{{ input.package }}" }

nodes:
  find: { type: list_repositories, config: { connection: corp, owner: "{{ input.owner }}" } }
  each:
    type: child_run
    config:
      harness: ticket-to-merge
      for_each: steps.find.output.repositories
      project: "{{ item }}"
      title: "{{ input.package }} in {{ item }}"
      input: |
        {
          "title": "Upgrade to " + input.package,
          "ticket": "If this repository uses an older version, upgrade it and mend what that breaks."
        }
      # A child that watches its pull request takes no place.
      max_concurrency: 10
      max_failures: 20
      budget: { max_cost_usd: 5 }
  done: { type: end, config: { output: steps.each.output } }

edges:
  - { from: find, to: each }
  - { from: each, to: done }

policies:
  budget: { max_cost_usd: 2000 }
