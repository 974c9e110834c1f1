harness: ../review-with-rework.yaml

x-approved: &approved { output: { verdict: approved, findings: [] } }
x-objects: &objects { output: { verdict: changes_requested, findings: [Name the version.] } }

cases:
  - name: a second draft is approved
    input: { topic: retries }
    steps:
      draft: [{ output: { text: first } }, { output: { text: second } }]
      check_facts: [*objects, *approved]
      check_style: *approved
      sign_off: { decision: approve }
    expect:
      output: { text: second }
      visits: { draft: 2, sign_off: 1 }
      prompts: { draft: a release note about retries }

  - name: a person sends it back once
    input: { topic: retries }
    steps:
      draft: { output: { text: hello } }
      check_facts: *approved
      check_style: *approved
      sign_off: [{ decision: reject, comment: Too short. }, { decision: approve }]
    expect: { visits: { draft: 2, sign_off: 2 } }

  - name: no person is asked about a draft that a reviewer never approves
    input: { topic: retries }
    steps:
      draft: { output: { text: hello } }
      check_facts: *approved
      check_style: *objects
    expect: { error_code: loop.exhausted, visits: { draft: 3, sign_off: 0 } }
