harness: ../incident.yaml

x-input: &input { service: shop, alert: Errors are up. }

cases:
  - name: a second look leads to a rollback
    input: *input
    steps:
      investigate: { output: { cause: The last release. } }
      choose:
        [{ decision: reject, comment: Look at the database too. }, { decision: approve, option: rollback }]
      remedy: {}
      settled: { after_sec: 300 }
    expect:
      output: { remedy: rollback }
      visits: { investigate: 2 }
      prompts: { remedy: "The remedy for shop is: rollback." }

  - name: an alert that is ignored has no remedy
    input: *input
    steps:
      investigate: {}
      choose: { decision: approve, option: ignore }
      settled: {}
    expect: { output: { remedy: ignore }, visits: { remedy: 0 } }

  - name: the run fails if the service does not recover in half an hour
    input: *input
    steps:
      investigate: {}
      choose: { decision: approve, option: scale }
      remedy: {}
      settled: { expire: true }
    expect: { error_code: wait.expired }
