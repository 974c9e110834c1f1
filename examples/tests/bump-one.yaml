harness: ../bump-one.yaml

cases:
  - name: what the upgrade breaks is mended
    input: { package: zod@4 }
    steps:
      bump: [{ output: { text: Upgraded. } }, { output: { text: Mended the imports. } }]
      tests: [{ output: { exit_code: 1, output_tail: 2 failed } }, { output: { exit_code: 0 } }]
    expect:
      output: { text: Mended the imports. }
      prompts: { bump: Upgrade to zod@4., tests: npm test }

  - name: it gives up after three tries
    input: { package: zod@4 }
    steps:
      bump: { output: { text: Upgraded. } }
      tests: { output: { exit_code: 1 } }
    expect: { error_code: loop.exhausted, visits: { bump: 3 } }
