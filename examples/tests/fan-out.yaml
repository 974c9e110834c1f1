harness: ../fan-out.yaml

cases:
  - name: one question may go unanswered
    input: { questions: ["Why?", "How?", "When?"] }
    steps:
      research: [{ output: { answer: Because. } }, { fail: No source says. }, { output: { answer: Soon. } }]
      summarise: { output: { summary: "Because, and soon." } }
    expect:
      output: { summary: "Because, and soon." }
      prompts: { research: ["Why?", "How?", "When?"] }

  - name: two may not
    input: { questions: ["Why?", "How?", "When?"] }
    steps:
      research: { fail: No source says. }
    expect: { error_code: work.failed, visits: { summarise: 0 } }
