harness: ../ticket-to-change.yaml

x-input: &input { ticket: Shipping is charged twice. }
x-approved: &approved { output: { verdict: approved, findings: [] } }

cases:
  - name: failed tests and then a person each send the patch back
    input: *input
    steps:
      write: { changed_files: [src/cart.ts] }
      tests: [{ output: { exit_code: 1 } }, { output: { exit_code: 0 } }, { output: { exit_code: 0 } }]
      review: *approved
      accept: [{ decision: reject, comment: Add a test for refunds. }, { decision: approve }]
    expect:
      visits: { write: 3, accept: 2 }
      prompts: { write: Shipping is charged twice. }

  - name: the budget stops an author who never convinces the critic
    input: *input
    steps:
      write: { usage: { cost_usd: 4 } }
      tests: { output: { exit_code: 0 } }
      review: { output: { verdict: changes_requested, findings: ["src/cart.ts: refunds still pay twice."] } }
    expect: { error_code: budget.exceeded, visits: { write: 3, accept: 0 } }
