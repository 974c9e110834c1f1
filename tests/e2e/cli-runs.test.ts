import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { describeOnBothBackings } from '../support/index.ts';
import { cliOf, ESCAPES, ESCAPES_AS_TEXT, fieldsIn } from './steps/cli.ts';
import { scratchSpace } from './steps/coding.ts';
import { chain, claimFrom, historyOf, listAll, settled, startRun, task, workOn } from './steps/runs.ts';

const scratch = scratchSpace();
const gate = { type: 'human_gate', config: { message: 'Ship {{ steps.draft.output.text }}?' } };
const NOTE = `key: note
name: Café note
nodes:
  greet: { type: transform, config: { expression: '"hello"' } }
  done: { type: end, config: { output: steps.greet.output } }
edges:
  - { from: greet, to: done }
`;

describeOnBothBackings('the CLI, on harnesses and runs', (synod) => {
  const cli = cliOf(synod);
  const listed = (operation, field, args) => expect.poll(() => listAll(synod.admin, operation, field, args));

  test('files are applied in any encoding, compared, exported and started by version', async () => {
    const cwd = scratch.folder();
    const files = {
      'note.yaml': NOTE,
      'windows.yaml': Buffer.from(`\ufeff${NOTE.replaceAll('\n', '\r\n')}`, 'utf16le'),
      'bad.yaml': NOTE.replace('to: done', 'to: dnoe'),
      'next.yaml': NOTE.replace('hello', 'bye'),
    };
    for (const [name, content] of Object.entries(files)) writeFileSync(join(cwd, name), content);

    expect(await cli.run(['harness', 'apply', ...Object.keys(files)], { cwd })).toEqual({
      code: 1,
      stdout: 'Published note@1.\nnote@1 is unchanged.\nPublished note@2.\n',
      stderr: expect.stringMatching(/^bad.yaml:7:20: error: .*dnoe.*\[edge.unknown_node\]$/m),
    });
    const exported = await cli.ok(['harness', 'export', 'note@1']);
    expect(await cli.run(['harness', 'diff', '-', '--exit-code'], { stdin: exported })).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/^- nodes.greet.config.expression: .*bye.*\n\+ .*hello.*\n$/),
    });
    expect(await cli.json(['runs', 'start', 'note@1', '--watch'])).toMatchObject({ output: 'hello' });
    await listed('harness.list', 'harnesses').toMatchObject([{ published_version: 2 }]);
    expect(await cli.ok(['harness', 'list'])).toMatch(/^note\tpublished\t2\tCafé note\t\S+Z\n$/);
  });

  test('a mistyped harness key is refused with the nearest one', async () => {
    await cli.ok(['harness', 'apply', '-'], { stdin: NOTE.replace('key: note', 'key: release-notes') });
    await listed('harness.list', 'harnesses').toContainEqual(
      expect.objectContaining({ key: 'release-notes' }),
    );
    const trigger = 'key: nightly\nharness_id: relaese-notes\nschedule: { cron: "0 2 * * *" }';
    const refused = await Promise.all([
      cli.run(['runs', 'start', 'relaese-notes']),
      cli.run(['harness', 'export', 'relaese-notes@1']),
      cli.run(['triggers', 'apply', '-'], { stdin: trigger }),
    ]);
    for (const ended of refused)
      expect(ended).toMatchObject({
        code: 1,
        stderr: expect.stringContaining('Did you mean "release-notes"?'),
      });
    expect((await cli.run(['runs', 'start', 'deploy'])).stderr).toMatch(/\[not_found\]\nharness.list shows/);
  });

  test("a run is followed through its gate, and its agent's escapes are text everywhere", async () => {
    const { key } = await synod.publish(chain({ draft: task, gate }));
    const started = await cli.ok(['runs', 'start', key, '-f', 'topic=5', '-F', 'size=5', '--title', ESCAPES]);
    const run_id = started.trim();
    const piped = cli.start(['runs', 'watch', run_id]);
    const live = cli.start(['runs', 'watch', run_id], { isTerminal: true });
    await piped.prints('run waits: "draft" has a work item');
    await workOn(synod.admin, run_id, { text: ESCAPES }, { agent_id: 'writer' });
    const { input, approvals } = await settled(synod, run_id);
    expect(input).toEqual({ topic: '5', size: 5 });
    await live.prints(`synod approvals approve ${approvals[0].approval_id}`);

    await listed('approval.list', 'approvals', { status: 'pending' }).toMatchObject([{ run_id }]);
    const readings = await Promise.all([
      cli.ok(['approvals', 'list']),
      cli.ok(['approvals', 'get', run_id]),
      cli.ok(['runs', 'get', run_id]),
    ]);
    expect(await cli.ok(['approvals', 'approve', run_id, '--comment', 'Fine'])).toContain('is completed');

    const [plain, drawn] = await Promise.all([piped.ended, live.ended]);
    expect([plain.code, drawn.code]).toEqual([0, 0]);
    expect(plain.stdout).toMatch(
      /draft claimed by writer\n.*gate approved by owner: Fine\n.*completed after/s,
    );
    for (const text of [...readings, plain.stdout]) {
      expect(text).toContain(ESCAPES_AS_TEXT);
      expect(text).not.toMatch(/[^\P{Cc}\t\n]/u);
    }
    expect(drawn.stdout).toContain(`\x1b[33m? Ship ${ESCAPES_AS_TEXT}?`);
    for (const sequence of ['\x1b[2J', '\x1b]', '\x9b']) expect(drawn.stdout).not.toContain(sequence);
  });

  test('a watch exits with 3 for a failed run, with 130 on Ctrl-C, and stops nothing', async () => {
    const run_id = await startRun(synod, chain({ draft: task }));
    const { lease_token } = await claimFrom(synod.admin, run_id);
    await synod.admin.call('work.fail', { lease_token, error: 'No disk', retryable: false });
    expect(await cli.run(['runs', 'watch', run_id])).toMatchObject({
      code: 3,
      stdout: expect.stringContaining('draft attempt 1 failed: No disk'),
    });

    const retrying = cli.start(['runs', 'retry', run_id, '--watch']);
    await retrying.prints('run retried by owner');
    retrying.child.kill('SIGINT');
    expect(await retrying.ended).toMatchObject({
      code: 130,
      stderr: expect.stringContaining(`synod runs cancel ${run_id}`),
    });

    const following = cli.start(['runs', 'events', run_id, '--follow', '--json']);
    await following.prints('RunRetried');
    expect(await cli.ok(['runs', 'cancel', run_id, '--reason', 'Late'])).toBe(`${run_id} is cancelled.\n`);
    const lines = (await following.ended).stdout.trim().split('\n');
    expect(lines.map((line) => JSON.parse(line))).toEqual(await historyOf(synod, run_id));
  });

  test('a rejection needs the role and the digest, and refusals have codes for scripts', async () => {
    const run_id = await startRun(synod, chain({ gate: { type: 'human_gate' } }));
    const [{ approval_id, digest }] = (await settled(synod, run_id)).approvals;
    const { token } = await synod.client('operator');
    const [forbidden, stale] = await Promise.all([
      cli.run(['approvals', 'reject', approval_id], { token }),
      cli.run(['approvals', 'reject', approval_id, '--digest', 'other', '--json']),
    ]);
    expect(forbidden).toMatchObject({ code: 4, stderr: expect.stringContaining('came from SYNOD_TOKEN') });
    expect([stale.code, JSON.parse(stale.stdout).error.code]).toEqual([1, 'approval.stale']);
    expect(await cli.json(['approvals', 'reject', approval_id, '--digest', digest])).toMatchObject({
      status: 'rejected',
      run_status: 'failed',
    });
  });

  test('a history longer than a page is whole, and a long run shows its latest steps', async () => {
    const run_id = await startRun(synod, {
      key: 'long',
      nodes: {
        begin: { type: 'transform', config: { expression: '0' } },
        count: { type: 'transform', config: { expression: 'iteration' } },
        again: { type: 'loop', config: { until: 'iteration == 260', max_iterations: 260 } },
        done: { type: 'end' },
      },
      edges: [
        { from: 'begin', to: 'count' },
        { from: 'count', to: 'again' },
        { from: 'again', to: 'count', on: 'repeat' },
        { from: 'again', to: 'done' },
      ],
    });
    expect(await cli.ok(['runs', 'get', run_id, '--wait'])).toContain('--all shows 492 earlier steps');
    const seqs = fieldsIn(await cli.ok(['runs', 'events', run_id])).map(([seq]) => Number(seq));
    expect(seqs.length).toBeGreaterThan(1000);
    expect(seqs).toEqual((await historyOf(synod, run_id)).map(({ seq }) => seq));

    await listed('council.list_runs', 'runs', { harness_id: 'long', status: 'completed' }).toHaveLength(1);
    expect(fieldsIn(await cli.ok(['runs', 'list', '--harness', 'long']))).toEqual([
      [run_id, 'completed', 'long@1', '', expect.stringMatching(/Z$/), '0', '', ''],
    ]);
  });

  test('a token is made, used with call, revoked and listed', async () => {
    const token = (
      await cli.ok(['tokens', 'create', 'ci', '-r', 'viewer,worker', '--expires-in', '2h'])
    ).trim();
    const me = JSON.parse(await cli.ok(['call', 'auth.whoami'], { token }));
    expect(me).toMatchObject({ principal: 'ci', roles: ['viewer', 'worker'] });

    const { tokens } = JSON.parse(
      await cli.ok(['call', 'admin.list_tokens', '-'], { stdin: '{"limit": 1}' }),
    );
    const [{ token_id, created_at, expires_at }] = tokens;
    expect(Date.parse(expires_at) - Date.parse(created_at)).toBeCloseTo(7_200_000, -4);
    await cli.ok(['tokens', 'revoke', token_id]);
    expect(fieldsIn(await cli.ok(['tokens', 'list', '--limit', '1']))).toEqual([
      [token_id, 'revoked', 'ci', 'viewer,worker', '', created_at],
    ]);
  });
});
