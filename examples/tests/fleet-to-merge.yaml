harness: ../fleet-to-merge.yaml
harnesses: [../ticket-to-merge.yaml]

cases:
  - name: one repository is upgraded, one needs nothing, and one fails
    input: { owner: acme, package: zod@4 }
    steps:
      find: { output: { repositories: [acme/shop, acme/docs, acme/legacy] } }
      each:
        - steps:
            write: {}
            tests: { output: { exit_code: 0 } }
            propose: { output: { number: 7 } }
            watch: { output: { event: merged }, after_sec: 86400 }
        - steps:
            write: { changed_files: [] }
            tests: { output: { exit_code: 0 } }
        - fail: The tests never passed.
    expect:
      output:
        results: [{ output: { result: merged } }, { output: { result: unchanged } }, null]
        failures: [{ index: 2 }]

  - name: an owner that the forge does not know fails the run
    input: { owner: acne, package: zod@4 }
    steps:
      find: { fail: There is no such owner., code: forge.not_found }
    expect: { error_code: forge.not_found, visits: { each: 0 } }
