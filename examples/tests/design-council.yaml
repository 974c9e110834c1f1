harness: ../design-council.yaml

x-debate: &debate { proposals: [a queue, a table, a log] }
x-plan: &plan { output: { flow_nodes: [{ title: Add the queue }, { title: Move the jobs }] } }

cases:
  - name: the winner becomes a plan
    input: { question: "How shall jobs wait?" }
    steps:
      debate: *debate
      vote: { winner: a queue }
      plan: *plan
      sign_off: { decision: approve }
    expect:
      visits: { tiebreak: 0, tickets: 1 }
      prompts: { debate: "How shall jobs wait?" }

  - name: the chair breaks a tie, and the plan is sent back once
    input: { question: "How shall jobs wait?" }
    steps:
      debate: *debate
      vote:
        votes:
          - [a queue, a table, a log]
          - [a table, a log, a queue]
          - [a log, a queue, a table]
      tiebreak: { winner: a table, rationale: It is the easiest to undo. }
      plan: *plan
      sign_off: [{ decision: reject, comment: Add a task for the backup. }, { decision: approve }]
    expect: { visits: { tiebreak: 1, plan: 2, tickets: 1 } }

  - name: one vote of three is no quorum
    input: { question: "How shall jobs wait?" }
    steps:
      debate: *debate
      vote: { votes: [a queue] }
    expect: { error_code: vote.no_quorum }
