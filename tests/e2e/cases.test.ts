import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readCaseFile, readHarness } from '@synod/harness';
import { playCase } from '@synod/orchestrator/cases';
import { uniformInt } from 'pure-rand/distribution/uniformInt';
import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus';
import { describe, expect, onTestFinished, test } from 'vitest';
import { describeOnBothBackings, repositoryRoot, sendJson, startReceiver } from '../support/index.ts';
import { launch } from './steps/cli.ts';
import { debateAndVote } from './steps/council.ts';
import { playStubs, stubAt } from './steps/play-stubs.ts';
import { randomCase } from './steps/random-case.ts';

/** The few that are listed reach every type of node that is generated. `SYNOD_TEST_CASES=200` tries 1 to 200. */
const SEEDS = process.env.SYNOD_TEST_CASES
  ? Array.from({ length: Number(process.env.SYNOD_TEST_CASES) }, (_, at) => at + 1)
  : [1, 2, 3, 4, 5, 14, 19, 21, 23, 37];

/** Takes out what is random on a server: ids, the labels of a council's members, and orders that follow from ids. */
function withoutIds(value) {
  const text = JSON.stringify(value, (key, inner) => {
    if (key === 'tally') return Object.values(inner).sort();
    return key === 'standings' ? inner.map(({ summary, count }) => `${summary} ${count}`).sort() : inner;
  });
  return JSON.parse(
    text.replace(/\b([a-z]+)_[0-9a-f]{24}\w*/g, '$1_id').replace(/member-[0-9a-f]{4,}/g, 'member'),
  );
}

describeOnBothBackings('a case and a server', (synod) => {
  test('stubs give the same run on both, and no run passes its worst case', async () => {
    const { admin } = synod;
    const runner = await synod.client('runner');
    const [stubs, calls] = [new Map(), new Map()];
    const { url } = await startReceiver((response, request) => {
      const [, key, node] = request.url.split('/');
      const pass = calls.get(request.url) ?? 0;
      calls.set(request.url, pass + 1);
      const { status, body } = stubAt(stubs.get(key)[node], pass).output;
      sendJson(response, body, status);
    });
    await admin.call('connection.put', { key: 'system', type: 'http', url });

    async function compare(seed) {
      const random = xoroshiro128plus(seed);
      const pick = (count) => uniformInt(random, 0, count - 1);
      const { document, child, testCase } = randomCase(pick, `seed-${seed}`, admin.name);
      const { workspace, steps } = testCase;
      stubs.set(document.key, steps);
      await synod.publish(child);
      const { version_id } = await synod.publish(document);
      const { run_id } = await admin.call('council.start_run', { version_id, workspace });
      await playStubs({ admin, runner }, run_id, steps, workspace?.project);
      const real = await admin.call('council.get_run', { run_id });

      const file = readCaseFile(JSON.stringify({ harness: 'random.json', cases: [testCase] }));
      const [root, other] = [document, child].map((one) => readHarness(JSON.stringify(one)).document);
      const { errors, run } = playCase(file.cases[0], file, root, [other]);
      expect(
        errors.filter(({ code }) => code !== 'case.unmet'),
        document.key,
      ).toEqual([]);
      const { status, output, error, usage } = real;
      const path = real.steps
        .filter((step) => step.status !== 'skipped')
        .map(({ node, outcome, status }) => ({ node, outcome, status }));
      const { work_items, cost_usd } = usage;
      expect(withoutIds(run), document.key).toEqual(
        withoutIds({ status, output, error, path, usage: { work_items, cost_usd } }),
      );

      const { worst_case } = await admin.call('harness.validate', { version_id });
      for (const measure of ['work_items', 'cost_usd'])
        expect(usage[measure], document.key).toBeLessThanOrEqual(
          worst_case[measure] ?? Number.POSITIVE_INFINITY,
        );
      return real;
    }

    const runs = [];
    for (const seed of SEEDS) runs.push(await compare(seed));
    expect(new Set(runs.map(({ status }) => status))).toEqual(new Set(['completed', 'failed']));
    const ran = runs.flatMap(({ steps }) => steps.filter(({ status }) => status !== 'skipped'));
    expect([...new Set(ran.map(({ type }) => type))]).toEqual(
      expect.arrayContaining(
        'agent_task review parallel_group command debate vote judge human_gate wait http child_run create_flow_nodes loop'.split(
          ' ',
        ),
      ),
    );
  }, 600_000);

  test('harness.validate gives the worst case of a valid harness, and warns of a tie that no edge takes', async () => {
    const harness = debateAndVote(
      { debate: { max_rounds: 2 } },
      { policies: { budget: { max_cost_usd: 3 } } },
    );
    const mcp = await synod.admin.mcp();
    expect(await mcp.call('harness.validate', { document: JSON.stringify(harness) })).toMatchObject({
      valid: true,
      warnings: [{ code: 'vote.tie_unrouted', path: 'nodes.vote' }],
      worst_case: { work_items: 9, cost_usd: 3 },
    });
    const document = readFileSync(join(repositoryRoot, 'examples/tests/fan-out.yaml'), 'utf8');
    expect(await synod.admin.call('harness.validate', { document })).toEqual({
      valid: false,
      errors: [expect.objectContaining({ code: 'document.wrong_kind' })],
      warnings: [],
    });
  });
});

describe('synod harness test', () => {
  const testIn = (cwd, ...args) => launch(['harness', 'test', ...args], {}, { cwd }).ended;

  function folderWith(files) {
    const folder = mkdtempSync(join(tmpdir(), 'synod-cases-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
    return folder;
  }

  test('the examples pass, with no server', async () => {
    expect(await testIn(repositoryRoot, '--strict', 'examples/tests')).toEqual({
      code: 0,
      stdout: expect.stringMatching(/\n\d+ cases passed\. Every edge was taken\.\n$/),
      stderr: '',
    });
  });

  test('the guide prints what it shows', async () => {
    const guide = readFileSync(join(repositoryRoot, 'docs/guides/testing-a-harness.md'), 'utf8');
    const blocksOf = (language) =>
      [...guide.matchAll(new RegExp(`\`\`\`${language}\n([^\`]*)\`\`\``, 'g'))].map(([, text]) => text);
    const [[harness, cases, more], [first, second, failure]] = [blocksOf('yaml'), blocksOf('text')];
    const folder = folderWith({ 'note.yaml': harness });
    mkdirSync(join(folder, 'tests'));
    async function run(text, ...options) {
      writeFileSync(join(folder, 'tests/note.yaml'), text);
      return testIn(folder, ...options, 'tests/note.yaml');
    }
    const whole = cases + more;
    expect(await run(cases)).toMatchObject({ code: 0, stdout: first });
    expect(await run(cases, '--strict')).toMatchObject({ code: 1, stdout: first });
    expect(await run(whole, '--strict')).toMatchObject({ code: 0, stdout: second });
    expect(await run(whole.replace('draft: 2', 'draft: 1'))).toMatchObject({
      code: 1,
      stdout: expect.stringContaining(failure),
    });
  });

  test('each wrong file gets a located message, stops no other, and is in the JUnit report', async () => {
    const harness = `harness: ${JSON.stringify(join(repositoryRoot, 'examples/fan-out.yaml'))}`;
    const start = '    input: { questions: [Why] }\n    steps:';
    const folder = folderWith({
      'typo.yaml': `${harness}\ncases:\n  - name: one\n    expcet: {}\n`,
      'lost.yaml': 'cases: [{ name: one }]\nharness: nowhere.yaml\n',
      'stubs.yaml': `${harness}\ncases:\n  - name: "a <b> & \\e[2J"\n${start}\n      research: { output: { answer: 7 } }\n  - name: two\n${start}\n      research: { output: { answer: So } }\n`,
    });
    const { code, stdout } = await testIn(
      folder,
      '--junit',
      'out/report.xml',
      'typo.yaml',
      'lost.yaml',
      'stubs.yaml',
    );
    expect(code).toBe(1);
    expect(
      [...stdout.matchAll(/^(\S+): error: .* \[(.*)\]$/gm)].map(([, place, name]) => `${place} ${name}`),
    ).toEqual([
      'typo.yaml:4:5 document.unknown_key',
      'lost.yaml:2:1 case.file_unreadable',
      'stubs.yaml:6:29 case.stub_invalid',
      'stubs.yaml:9:5 case.stub_missing',
    ]);
    expect(stdout).toContain('The path taken: research > summarise (waiting)');
    expect(stdout).not.toContain('\x1b');
    const report = readFileSync(join(folder, 'out/report.xml'), 'utf8');
    expect(report).toContain('<testsuites tests="4" failures="4">');
    expect(report).toContain('name="a &lt;b> &amp; \ufffd[2J"');
  });

  const GATE = `key: gate
nodes: { ask: { type: human_gate }, done: { type: end } }
edges: [{ from: ask, to: done }]
`;
  const casesWith = (stub) => `harness: gate.yaml\ncases:\n  - name: one\n    steps: { ask: ${stub} }\n`;

  test('a folder stands for its case files, broken ones too, and must have one', async () => {
    const folder = folderWith({
      'gate.yaml': GATE,
      'b.yml': casesWith('{ decision: approve }'),
      'a.json': '{',
      '.hidden.yaml': '{',
      'notes.md': '{',
    });
    mkdirSync(join(folder, 'empty'));
    const { code, stdout } = await testIn(folder, '--json', '.', 'b.yml');
    expect(code).toBe(1);
    expect(JSON.parse(stdout).files).toMatchObject([
      { file: 'a.json', errors: [{ code: 'document.syntax' }] },
      { file: 'b.yml', cases: [{ passed: true }] },
    ]);
    expect(await testIn(folder, 'empty')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('has no case file'),
    });
  });

  test('a stub that a passing case never uses is a warning, which fails it under --strict', async () => {
    const folder = folderWith({
      'gate.yaml': GATE,
      'spare.yaml': casesWith('[{ decision: approve }, { decision: reject }]'),
      'failing.yaml': casesWith('[{ decision: reject }, { decision: approve }]'),
    });
    const stdout = expect.stringMatching(
      /^spare.yaml:4:43: warning: .* ask\[1\]\. \[case.stub_unused\]$.*1 stub went unused/ms,
    );
    expect(await testIn(folder, 'spare.yaml')).toMatchObject({ code: 0, stdout });
    expect(await testIn(folder, '--strict', '--junit', 'r.xml', 'spare.yaml')).toMatchObject({
      code: 1,
      stdout,
    });
    expect(readFileSync(join(folder, 'r.xml'), 'utf8')).toContain('type="case.stub_unused"');
    expect((await testIn(folder, 'failing.yaml')).stdout).not.toContain('unused');
  });

  test('a report is never written over a case file', async () => {
    const folder = folderWith({ 'a.yaml': 'kept', 'b.yaml': 'kept' });
    expect(await testIn(folder, '--junit', 'a.yaml', 'b.yaml')).toMatchObject({ code: 2 });
    expect(readFileSync(join(folder, 'a.yaml'), 'utf8')).toBe('kept');
  });
});
