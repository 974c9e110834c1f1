import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { describeOnBothBackings } from '../support/index.ts';
import {
  checkoutsOf,
  commit,
  git,
  harnessOf,
  heldIn,
  holdIn,
  letGo,
  nodeCommand,
  reads,
  roleExecutor,
  scratchSpace,
  writes,
} from './steps/coding.ts';
import { claimFrom, historyOf, settled, startRun } from './steps/runs.ts';
import { noneLeft } from './steps/sessions.ts';
import { SHORT_SEC } from './steps/tasks.ts';

const scratch = scratchSpace();
const LINES = 'one\ntwo\nthree\nfour\nfive\n';
const SECRET = 'a-key-of-the-runner';
const replacing = (from, to) =>
  `fs.writeFileSync('a.txt', fs.readFileSync('a.txt', 'utf8').replace('${from}', '${to}'));`;
const inProject = (project, ref = undefined) => ({ workspace: { project, ref } });
const inShop = inProject('shop');

describeOnBothBackings('the code of a run', (synod) => {
  let shop: string;
  let moving: string;
  let runner: Awaited<ReturnType<typeof synod.runner>>;
  const finish = async (document, args = inShop) => settled(synod, await startRun(synod, document, args));
  const approve = ({ approvals: [{ approval_id }] }) =>
    synod.admin.call('approval.decide', { approval_id, decision: 'approve' });

  beforeAll(async () => {
    [shop, moving] = [scratch.repository({ 'a.txt': LINES }), scratch.repository({ 'a.txt': LINES })];
    const node = (script) => [process.execPath, '-e', script];
    const projects = {
      shop: { workspace: shop, allow_commands: true },
      moving: { workspace: moving },
      prepared: { workspace: shop, setup: node("fs.writeFileSync('built.txt', 'built')") },
      fragile: {
        workspace: shop,
        allow_commands: true,
        env: { NPM_TOKEN: 'for-setup', JAVA_HOME: '/opt/java' },
        setup: node(
          `if (!process.env.NPM_TOKEN || fs.existsSync('stale')) { console.log('Stale.'); process.exit(7) }`,
        ),
      },
      broken: { workspace: shop, setup: node("console.error('No registry.'); process.exit(3)") },
    };
    runner = await synod.runner({
      config: { projects, executors: { role: roleExecutor } },
      variables: { ANTHROPIC_API_KEY: SECRET, POSTGRES_PASSWORD: 'postgres' },
    });
  });

  test('rework sees the failed test and the review, and the gate shows the patch that applies', async () => {
    const roles = {
      write: writes(`
        const before = section('predecessors');
        if (!before) { ${replacing('two', 'wrong')} return 'First go.'; }
        ${replacing('wrong', 'right')}
        fs.writeFileSync('seen.txt', before.check.output_tail + before.review.findings);
        return 'Second go.';`),
      review: reads(`
        const findings = prompt.match(/^[-+]\\w+$/gm).slice(0, 2);
        return { verdict: findings.includes('+right') ? 'approved' : 'changes_requested', findings };`),
    };
    const until = 'steps.check.output.passed && steps.review.output.verdict == "approved"';
    const nodes = {
      check: nodeCommand(
        "fs.writeFileSync('dropped.txt', ''); if (!/right/.test(fs.readFileSync('a.txt'))) { console.log('Not right.'); process.exit(1) }",
        { check: false },
      ),
      review: { type: 'review', role: 'review' },
      again: { type: 'loop', config: { until, max_iterations: 2 } },
      gate: { type: 'human_gate', config: { message: 'Take it?' } },
    };
    const edges = 'write>check write>review check>again review>again again>write:repeat again>gate gate>done';
    const run = await finish(harnessOf(roles, nodes, edges));
    expect(run.approvals[0].subject.change_set).toMatchObject({
      patch: expect.stringContaining('-two\n+right\n'),
      changed_files: ['a.txt', 'seen.txt'],
    });
    await approve(run);
    expect((await settled(synod, run.run_id)).change_set).toHaveLength(2);
    expect(await scratch.patched(synod, run.run_id, shop)).toEqual({
      'a.txt': LINES.replace('two', 'right'),
      'seen.txt': 'Not right.\n-two,+wrong',
    });
    expect(git(shop, 'status', '--porcelain')).toBe('');
    await expect.poll(() => checkoutsOf(runner)).toEqual([]);
  });

  const branches = (left, right) =>
    harnessOf(
      { left: writes(left), right: writes(right) },
      { fork: { type: 'parallel_group' } },
      'fork>left fork>right left>done right>done',
    );

  test('parallel edits to different lines merge, and clashing ones name their file', async () => {
    const [merged, clashed] = await Promise.all([
      finish(branches(replacing('one', 'left'), replacing('five', 'right'))),
      finish(branches(replacing('one', 'left'), replacing('one', 'right'))),
    ]);
    expect(merged).toMatchObject({ status: 'completed', output: { left: { changed_files: ['a.txt'] } } });
    expect(await scratch.patched(synod, merged.run_id, shop)).toEqual({
      'a.txt': 'left\ntwo\nthree\nfour\nright\n',
    });
    expect(clashed.error).toMatchObject({ code: 'workspace.conflict', details: { files: ['a.txt'] } });
  });

  test('the branch moving on changes nothing, and edits that cancel out leave an empty patch', async () => {
    const hold = scratch.folder();
    const pinned = git(moving, 'rev-parse', 'HEAD');
    const roles = {
      first: writes(`${holdIn(hold)} ${replacing('one', 'first')}`),
      second: writes(`${replacing('first', 'one')} return fs.readFileSync('a.txt', 'utf8');`),
    };
    const run_id = await startRun(
      synod,
      harnessOf(roles, {}, 'first>second second>done'),
      inProject('moving'),
    );
    await heldIn(hold);
    commit(moving, { 'a.txt': 'Moved on.\n' });
    letGo(hold);
    expect((await settled(synod, run_id)).output).toEqual({
      summary: LINES.trim(),
      changed_files: ['a.txt'],
    });
    expect(await synod.admin.call('council.get_patch', { run_id })).toMatchObject({
      commit: pinned,
      patch: '',
    });
  });

  test('each element of a for_each has a checkout of its own, and the next step has them all', async () => {
    const roles = {
      each: writes(`
        const found = fs.readdirSync('.').filter((name) => name.endsWith('.sh')).length;
        fs.writeFileSync(section('item'), '#!/bin/sh\\necho ' + found + ' *.sh', { mode: 0o755 });`),
    };
    const nodes = {
      each: {
        type: 'parallel_group',
        role: 'each',
        config: { for_each: '["x.sh", "y.sh"]', max_concurrency: 1 },
      },
      it: { type: 'command', config: { run: ['./y.sh'] } },
    };
    const run = await finish(harnessOf(roles, nodes, 'each>it it>done'));
    expect(run.output.output_tail).toBe('0 x.sh y.sh\n');
  });

  test('outside agents are given the commit and the diff, and their change sets join the run', async () => {
    const roles = { outside: {}, inside: writes(replacing('five', 'inside')), last: {} };
    const edges = 'outside>inside inside>last last>done';
    const run_id = await startRun(synod, harnessOf(roles, {}, edges), inShop);
    const agent = await synod.client('worker');
    const { lease_token, context } = await claimFrom(agent, run_id);
    expect(context.workspace.commit).toBe(git(shop, 'rev-parse', 'HEAD'));
    const text = '--- a/a.txt\n+++ b/a.txt\n@@ -1,2 +1,2 @@\n-one\n+outside\n two\n';
    const { artifact_id } = await agent.call('artifact.put', { lease_token, name: 'mine.patch', text });
    await agent.call('work.complete', { lease_token, change_set: artifact_id });

    const last = await claimFrom(agent, run_id);
    const diff = await agent.call('artifact.get', {
      lease_token: last.lease_token,
      artifact_id: last.context.workspace.diff.artifact_id,
    });
    expect(diff.text).toContain('-one\n+outside\n two\n three\n four\n-five\n+inside\n');
  });

  test('what setup writes is in no change set, and a failed setup or an unknown ref says so', async () => {
    const roles = { write: writes("fs.copyFileSync('built.txt', 'copy.txt')") };
    const once = { policies: { retry: { max_attempts: 1 } } };
    const [prepared, broken, unknown] = await Promise.all(
      [inProject('prepared'), inProject('broken'), inProject('shop', 'no-such-branch')].map((args) =>
        finish(harnessOf(roles, {}, 'write>done', once), args),
      ),
    );
    expect(await scratch.patched(synod, prepared.run_id, shop)).toEqual({
      'a.txt': LINES,
      'copy.txt': 'built',
    });
    expect(broken.error).toMatchObject({
      code: 'workspace.setup_failed',
      details: { exit_code: 3, output_tail: 'No registry.\n' },
    });
    expect(unknown.error).toMatchObject({
      code: 'workspace.unavailable',
      message: expect.stringContaining('no-such-branch'),
    });
  });

  test("a setup that the run's changes break fails the command, and the next agent is told and mends it", async () => {
    const write = writes(`
      const failed = section('failed_setup');
      if (!failed) return fs.writeFileSync('stale', '');
      fs.rmSync('stale');
      fs.writeFileSync('seen.json', JSON.stringify([failed, section('predecessors').check, process.env.JAVA_HOME]));`);
    const nodes = {
      check: nodeCommand('console.log(process.env.JAVA_HOME, process.env.NPM_TOKEN, "src/postgres.ts")', {
        check: false,
      }),
      again: { type: 'loop', config: { until: 'steps.check.output.passed', max_iterations: 2 } },
    };
    const edges = 'write>check check>again again>write:repeat again>done';
    const run = await finish(harnessOf({ write }, nodes, edges), inProject('fragile'));
    const failed = { exit_code: 7, output_tail: 'Stale.\n' };
    expect(JSON.parse((await scratch.patched(synod, run.run_id, shop))['seen.json'])).toMatchObject([
      failed,
      { ...failed, passed: false, setup_failed: true },
      null,
    ]);
    expect(run.output.output_tail).toBe('/opt/java [redacted] src/postgres.ts\n');
  });

  test("a command's edits are handed on with mode: workspace-write, and else named as discarded", async () => {
    const script = `${replacing('one', 'codemod')} fs.writeFileSync('report.txt', '')`;
    const running = (config) => finish(harnessOf({}, { it: nodeCommand(script, config) }, 'it>done'));
    const [writing, reading] = await Promise.all([running({ mode: 'workspace-write' }), running({})]);
    expect(writing.output).toMatchObject({ changed_files: ['a.txt', 'report.txt'], discarded_files: [] });
    expect((await scratch.patched(synod, writing.run_id, shop))['a.txt']).toBe(
      LINES.replace('one', 'codemod'),
    );
    expect(reading).toMatchObject({
      change_set: [],
      output: { changed_files: [], discarded_files: ['a.txt'] },
    });
  });

  test('a command that hangs keeps its output so far, and an argument that is too long is named', async () => {
    const once = { policies: { retry: { max_attempts: 1 } } };
    const hang = nodeCommand("console.log('Waiting for the lock.'); setInterval(() => {}, 1000)", {
      timeout_sec: 8,
    });
    const long = { type: 'command', config: { run: ['sh', '-c', '{{ input.text }}'] } };
    const [hung, refused] = await Promise.all([
      finish(harnessOf({}, { hang }, 'hang>done', once)),
      finish(harnessOf({}, { long }, 'long>done'), { ...inShop, input: { text: 'x'.repeat(200_000) } }),
    ]);
    expect(hung.error).toMatchObject({
      message: expect.stringContaining('timeout_sec'),
      details: { output_tail: 'Waiting for the lock.\n' },
    });
    expect(refused.error.message).toMatch(/its argument 2 \("xxx.*200000 bytes/);
  });

  test('a command gets no shell and no secrets, keeps the end of its output, and must exist', async () => {
    const script = `console.log('x'.repeat(100000), process.argv[1], Object.keys(process.env).sort().join())`;
    const running = (run) => finish(harnessOf({}, { it: { type: 'command', config: { run } } }, 'it>done'));
    const [ran, missing] = await Promise.all([
      running([process.execPath, '-e', script, '$HOME; *']),
      running(['no-such-program']),
    ]);
    expect(ran.output).toMatchObject({ exit_code: 0, passed: true });
    expect(ran.output.output_tail).toHaveLength(16_000);
    expect(ran.output.output_tail.replace(/^x+/, '')).toBe(
      ' $HOME; * HOME,PATH,PWD,SYNOD_PROCESS_TREE,TRACEPARENT\n',
    );
    expect(missing.error).toMatchObject({
      code: 'work.failed',
      message: expect.stringContaining('no-such-program was not found'),
    });
  });

  test("a killed runner's step moves to another, without its edits, once that one can get the commit", async () => {
    const [hold, theirs] = [scratch.folder(), scratch.folder()];
    const ours = scratch.repository({ 'a.txt': LINES });
    git(theirs, 'clone', ours, '.');
    git(theirs, 'remote', 'remove', 'origin');
    commit(ours, { 'b.txt': 'Not pushed.\n' });
    const start = (name, workspace) => {
      const executors = { role: { ...roleExecutor, env: { WHO: name } } };
      return synod.runner({
        config: { name, lease_sec: SHORT_SEC, projects: { duo: { workspace } }, executors },
      });
    };
    const write = writes(`
      fs.writeFileSync(process.env.WHO + '.txt', section('previous_attempt')?.reason ?? '');
      if (process.env.WHO === 'doomed') { ${holdIn(hold)} }`);
    const doomed = await start('doomed', ours);
    const run_id = await startRun(synod, harnessOf({ write }, {}, 'write>done'), inProject('duo'));
    await Promise.all([heldIn(hold), start('heir', theirs)]);
    await doomed.process.stop('SIGKILL');

    const waits = async () =>
      JSON.stringify((await synod.admin.call('council.get_run', { run_id })).waiting_on);
    await expect.poll(waits).toContain("The runner heir cannot get the run's code.");
    git(theirs, 'fetch', ours);
    writeFileSync(join(theirs, 'a.txt'), 'Not committed.\n');
    expect((await settled(synod, run_id)).status).toBe('completed');
    expect(await scratch.patched(synod, run_id, ours)).toEqual({
      'a.txt': LINES,
      'b.txt': 'Not pushed.\n',
      'heir.txt': 'expired',
    });
    expect(JSON.stringify(await historyOf(synod, run_id))).toContain('heir/write/1');
  });
});

describeOnBothBackings(
  'a checkout',
  (synod) => {
    test('stays until its changes are stored, although Synod is away when its agent ends', async () => {
      const [hold, shop] = [scratch.folder(), scratch.repository({ 'a.txt': LINES })];
      const config = { projects: { shop: { workspace: shop } }, executors: { role: roleExecutor } };
      const runner = await synod.runner({ config });
      const write = writes(`${replacing('one', 'kept')} ${holdIn(hold)}`);
      const run_id = await startRun(synod, harnessOf({ write }, {}, 'write>done'), inShop);
      const pids = await heldIn(hold);
      await synod.killAll();
      letGo(hold);
      await noneLeft(pids);
      expect(checkoutsOf(runner)).toHaveLength(1);

      await synod.restart();
      expect((await settled(synod, run_id)).status).toBe('completed');
      expect(await scratch.patched(synod, run_id, shop)).toEqual({ 'a.txt': LINES.replace('one', 'kept') });
      expect(await heldIn(hold)).toEqual(pids);
      await expect.poll(() => checkoutsOf(runner)).toEqual([]);
    });
  },
  { private: true },
);
