harness: ../ticket-to-merge.yaml

x-input: &input { title: Charge shipping once, ticket: Shipping is charged twice. }
x-passed: &passed { output: { exit_code: 0 } }

cases:
  - name: it mends the tests, a failed check and a conflict, and is merged
    input: *input
    workspace: { project: acme/shop }
    steps:
      write: {}
      tests: [{ output: { exit_code: 1 } }, *passed, *passed, *passed]
      propose: { output: { number: 7, url: "https://forge.example/acme/shop/pulls/7" } }
      watch:
        - output: { event: checks_failed, checks: [{ name: lint }] }
        - output: { event: conflict }
        - output: { event: merged }
    expect:
      output: { result: merged, url: "https://forge.example/acme/shop/pulls/7" }
      visits: { write: 4, propose: 3 }

  - name: a ticket that is done already opens no pull request
    input: *input
    steps:
      write: { changed_files: [] }
      tests: *passed
    expect: { output: { result: unchanged, url: null }, visits: { watch: 0 } }

  - name: a pull request is still watched after a pass that changes nothing
    input: *input
    steps:
      write: [{}, { changed_files: [] }]
      tests: *passed
      propose: {}
      watch:
        - output: { event: changes_requested, comments: [{ body: "Is this needed?" }] }
        - output: { event: closed }
    expect: { output: { result: closed }, visits: { watch: 2 } }
