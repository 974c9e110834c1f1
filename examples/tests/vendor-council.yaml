harness: ../vendor-council.yaml

cases:
  - name: the arbiter picks one of the two answers
    input: { question: "How shall jobs wait?" }
    steps:
      claude_answers: { proposals: [a queue] }
      codex_answers: { proposals: [{ title: a table, summary: Keep the jobs in the database. }] }
      claude_examines: { proposals: [] }
      codex_examines: { proposals: [] }
      decide: { winner: a table, rationale: Its claims held. }
    expect:
      output: { winner: { summary: Keep the jobs in the database. }, rationale: Its claims held. }

  - name: the run fails if a vendor does not answer
    input: { question: "How shall jobs wait?" }
    steps:
      claude_answers: { proposals: [a queue] }
      codex_answers: { fail: The quota is used up. }
    expect: { error_code: debate.no_seats, visits: { decide: 0 } }
