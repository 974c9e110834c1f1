harness: ../fleet-upgrade.yaml
harnesses: [../bump-one.yaml]

x-input: &input { package: zod@4, repos: [api, auth, billing, docs, mail, search, shop] }
x-passes: &passes { steps: { bump: {}, tests: { output: { exit_code: 0 } } } }
x-breaks: &breaks { steps: { bump: {}, tests: { output: { exit_code: 1 } } } }

cases:
  - name: the rest follow the canaries, and a failure among them is listed
    input: *input
    steps:
      canaries: *passes
      go_on: { decision: approve }
      rest: [*passes, *breaks]
    expect:
      output: { failures: [{ index: 1, error: { code: loop.exhausted } }] }

  - name: a canary that fails stops the upgrade
    input: *input
    steps:
      canaries: [*passes, *passes, *breaks, *passes, *passes]
    expect: { error_code: child.failed, visits: { go_on: 0, rest: 0 } }
