import { execSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { appendFileSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  cancelSubagentRun,
  forceCancelSubagentRun,
  getArtifact,
  getProject,
  getServerStatus,
  getTaskResult,
  getTaskStatus,
  listAgentModels,
  listProjects,
  listSubagentRuns,
  reconcileTasks,
  revertSubagentRun,
  runSubagent,
} from '@synod/contracts';
import { beforeAll, expect, test } from 'vitest';
import {
  describeOnBothBackings,
  expectRefusal,
  scriptExecutor,
  type TestClient,
  type TestRunner,
} from '../support/index.ts';
import {
  ended,
  isRunning,
  LINGER,
  lingering,
  PATIENTLY,
  pidsIn,
  queue,
  run,
  SPEND,
  SPENT,
  until,
  untilStatus,
} from './steps/tasks.ts';

const SECRET = 'hunter2-hunter2';
const writing = { mode: 'workspace-write', profile: 'implement' };

describeOnBothBackings('tasks', (synod) => {
  let runner: TestRunner;
  let delegate: TestClient;

  beforeAll(async () => {
    const script = { ...scriptExecutor, models: ['opus', 'haiku'], env: { API_KEY: SECRET } };
    runner = await synod.runner({
      config: { slots: 2, executors: { script } },
      variables: { UNLISTED: 'x' },
    });
    delegate = await synod.client('delegate');
  });

  test('a task reports exactly what it changed, and a revert undoes it', async () => {
    const workspace = runner.workspace({ 'a.txt': 'one\n', 'b.txt': 'gone\n', 'c.txt': 'kept\n' });
    const prompt = `fs.appendFileSync('a.txt', 'two\\n'); fs.rmSync('b.txt'); console.log('Done.')`;
    const mcp = await delegate.mcp();
    await mcp.sdk.listTools();
    const answer = await mcp.call('run_subagent', {
      prompt,
      workspace,
      ...writing,
      task_name: 'Fix: The Bug',
      wait_for_result: true,
    });
    expect(answer).toMatchObject({
      status: 'COMPLETED',
      timed_out: false,
      task_name: 'Fix: The Bug',
      agent_path: '/root/fix_the_bug',
      summary: 'Done.',
      error: null,
      changed_files: ['a.txt', 'b.txt'],
      diff_summary: { files: 2, additions: 1, deletions: 1, lines_counted: true },
      artifacts: [],
    });
    const { run_id } = answer;
    expect((await delegate.call(getArtifact, { artifact_id: answer.change_set })).text).toContain('+two');
    expect(await mcp.call('get_task_status', { run_id, detail: true })).toMatchObject({
      can_cancel: false,
      changed_files_available: true,
      runner: 'test-runner',
      summary: 'Done.',
    });
    expect((await mcp.call('get_task_result', { run_id, raw: true })).raw.order.prompt).toBe(prompt);

    writeFileSync(join(workspace, 'b.txt'), 'mine\n');
    const conflict = await expectRefusal(delegate.call(revertSubagentRun, { run_id }), 'revert.conflict');
    expect(conflict.details.conflicts).toEqual(['b.txt']);
    await run(delegate, { prompt: `fs.rmSync('b.txt')`, workspace, ...writing });

    const reverted_files = ['a.txt', 'b.txt'];
    expect(await mcp.call('revert_subagent_run', { run_id, dry_run: true })).toMatchObject({
      reverted_files,
    });
    expect(existsSync(join(workspace, 'b.txt'))).toBe(false);
    const revert = await delegate.call(revertSubagentRun, { run_id });
    expect(revert).toMatchObject({ reverted_files, already_reverted: false });
    expect(reverted_files.map((name) => readFileSync(join(workspace, name), 'utf8'))).toEqual([
      'one\n',
      'gone\n',
    ]);
    expect((await delegate.call(getArtifact, { artifact_id: revert.backup_artifact_id })).text).toContain(
      '+two',
    );
    expect(await delegate.call(revertSubagentRun, { run_id })).toMatchObject({ already_reverted: true });
  });

  test("a revert restores git's index, and names the commits and branches that it keeps", async () => {
    const workspace = runner.workspace({ a: 'one\n', mine: 'one\n' });
    const sh = (line) => execSync(line, { cwd: workspace, encoding: 'utf8' });
    const commit = 'git -c user.name=Test -c user.email=test@example.com -c commit.gpgSign=false commit -q';
    sh(`git init -q -b main && git add . && ${commit} -m First && echo two > mine && git add mine`);
    const doing = (line) =>
      run(delegate, { prompt: `child_process.execSync('${line}')`, workspace, ...writing });

    const unstaged = await doing('git reset -q');
    expect(unstaged).toMatchObject({ changed_files: [], index_changes: ['mine'] });
    await delegate.call(revertSubagentRun, { run_id: unstaged.run_id });

    const { run_id } = await doing(
      `git switch -qc fix && ${commit} --allow-empty --only -m Begin && git mv a b`,
    );
    const id = sh('git rev-parse HEAD').trim();
    const answer = {
      reverted_files: ['a', 'b'],
      reverted_index: ['a', 'b'],
      kept_commits: [{ repository: '.', id, subject: 'Begin' }],
      kept_refs: [
        { name: 'HEAD', before: 'refs/heads/main', after: 'refs/heads/fix' },
        { name: 'refs/heads/fix', before: null, after: id },
      ],
    };
    expect(await delegate.call(revertSubagentRun, { run_id, dry_run: true })).toMatchObject(answer);
    expect(await delegate.call(revertSubagentRun, { run_id })).toMatchObject(answer);
    expect(sh('git status --porcelain --branch')).toBe('## fix\nM  mine\n');
  });

  test('a failed task has its cause, its logs and its changes', async () => {
    const prompt = `fs.writeFileSync('half', ''); console.error('It broke.'); process.exitCode = 3`;
    expect(
      await run(delegate, { prompt, workspace: runner.workspace(), mode: 'workspace-write' }),
    ).toMatchObject({
      status: 'FAILED',
      error: { code: 'executor.failed', message: expect.stringContaining('It broke.') },
      stderr: 'It broke.\n',
      changed_files: ['half'],
    });
  });

  test("an agent gets neither Synod's token nor unlisted variables, and secrets are not shown", async () => {
    const result = await run(delegate, {
      prompt: 'console.log(JSON.stringify(process.env))',
      project: 'shop',
    });
    expect(JSON.parse(result.summary).API_KEY).toBe('[redacted]');
    const shown = JSON.stringify([result, await delegate.call(getServerStatus, {})]);
    for (const hidden of [SECRET, runner.access.SYNOD_TOKEN, 'UNLISTED']) expect(shown).not.toContain(hidden);
  });

  test('large prompts, outputs and declared files all get through, within bounds', async () => {
    const prompt = `/* ${'p'.repeat(1_000_000)} */
      fs.writeFileSync('big.bin', Buffer.alloc(6e6, 0xfe));
      console.error('first' + '\\u0001'.repeat(1e7) + 'last');
      console.log('Sent.\\nACTIONS_JSON: {"upload_files": ["big.bin", "../../runner.yaml"]}')`;
    const result = await run(delegate, { prompt, workspace: runner.workspace(), ...writing });
    const sha256 = createHash('sha256').update(Buffer.alloc(6e6, 0xfe)).digest('hex');
    expect(result).toMatchObject({ summary: 'Sent.', artifacts: [{ name: 'big.bin', size: 6e6, sha256 }] });
    expect(result.warnings).toEqual([expect.stringContaining('runner.yaml')]);
    expect(result.stderr).toMatch(/^first[\s\S]*characters left out[\s\S]*last\n$/);
    const { artifact_id } = result.artifacts[0];
    expect(await delegate.call(getArtifact, { artifact_id, limit: 0 })).toMatchObject({ sha256 });
    await expectRefusal(queue(delegate, { prompt: prompt + prompt, project: 'shop' }), 'limit.exceeded');
  });

  test.each([
    ['a cancel', cancelSubagentRun, ''],
    [
      'a forced cancel, even of an agent that ignores TERM',
      forceCancelSubagentRun,
      `process.on('SIGTERM', () => {});`,
    ],
  ])('no process is left once %s has answered', async (_, stop, before) => {
    const prompt = `${before} fs.writeFileSync('begun', ''); ${SPEND} ${LINGER}`;
    const run_id = await queue(delegate, { prompt, workspace: runner.workspace(), ...writing });
    const pids = await lingering(delegate, run_id);
    await expectRefusal(delegate.call(revertSubagentRun, { run_id }), 'state.conflict');
    expect(await delegate.call(reconcileTasks, {})).toEqual({ reconciled: [] });
    expect(await delegate.call(stop, { run_id })).toMatchObject({
      status: 'CANCELLED',
      runner: 'test-runner',
    });
    expect(pids.filter(isRunning)).toEqual([]);
    expect(await ended(delegate, run_id)).toMatchObject({ changed_files: ['begun'], ...SPENT });
  });

  test('a task ends, and its children with it, when its agent exits and they hold its pipes', async () => {
    const result = await run(delegate, { prompt: `${LINGER} process.exit()`, project: 'shop' });
    expect(result.status).toBe('COMPLETED');
    expect(pidsIn(result.stdout).filter(isRunning)).toEqual([]);
  });

  test('a task whose workspace vanishes fails and says so', async () => {
    const workspace = runner.workspace({ a: '' });
    const result = await run(delegate, {
      prompt: 'fs.rmSync(process.cwd(), { recursive: true })',
      workspace,
      ...writing,
    });
    expect(result).toMatchObject({ status: 'FAILED', error: { code: 'workspace.unavailable' } });
  });

  test('writers of nested folders take turns without holding a slot, and a queued task can be cancelled', async () => {
    const [workspace, gate] = [runner.workspace(), runner.workspace()];
    mkdirSync(join(workspace, 'inner'));
    const first = await delegate.call(runSubagent, {
      prompt: until(gate),
      workspace,
      ...writing,
      wait_for_result: true,
      timeout_sec: 0.1,
    });
    expect(first).toMatchObject({ timed_out: true, is_terminal: false });
    await untilStatus(delegate, first.run_id, { status: 'RUNNING' });
    const second = await queue(delegate, {
      prompt: `fs.writeFileSync('x', '')`,
      workspace: join(workspace, 'inner'),
      ...writing,
    });
    await untilStatus(delegate, second, {
      status: 'QUEUED',
      queue_reason: expect.stringContaining(first.run_id),
    });

    const reader = await queue(delegate, { prompt: until(gate), workspace: gate });
    await untilStatus(delegate, reader, { status: 'RUNNING' });
    const surplus = await queue(delegate, { prompt: `fs.writeFileSync('ran', '')`, workspace: gate });
    await untilStatus(delegate, surplus, { queue_reason: expect.stringContaining('free slot') });
    expect((await delegate.call(getServerStatus, {})).runners).toMatchObject([
      {
        slots: { total: 2, free: 0 },
        queue: [surplus],
        workspaces: [{ path: workspace, held_by: first.run_id }],
      },
    ]);
    expect(await delegate.call(cancelSubagentRun, { run_id: surplus })).toMatchObject({
      status: 'CANCELLED',
    });

    writeFileSync(join(gate, 'go'), '');
    expect((await ended(delegate, first.run_id)).changed_files).toEqual([]);
    expect((await ended(delegate, second)).changed_files).toEqual(['x']);
    await ended(delegate, reader);
    expect(existsSync(join(gate, 'ran'))).toBe(false);
  });

  test('the tasks of a thread run one at a time, and there must be something to continue', async () => {
    const workspace = runner.workspace();
    const task = { prompt: until(workspace), workspace, thread: 'talk' };
    await expectRefusal(queue(delegate, { ...task, session_policy: 'continue' }), 'state.conflict');
    const [first, second] = [await queue(delegate, task), await queue(delegate, task)];
    await untilStatus(delegate, second, { queue_reason: expect.stringContaining('thread talk') });
    writeFileSync(join(workspace, 'go'), '');
    const [one, two] = [await ended(delegate, first), await ended(delegate, second)];
    expect(two.started_at >= one.ended_at).toBe(true);
  });

  test('what no runner offers is refused at once, naming what is offered', async () => {
    const refusal = async (args, code) =>
      JSON.stringify(await expectRefusal(queue(delegate, { prompt: '1', ...args }), code));
    expect(await refusal({ project: 'shop', agent: 'claude' }, 'executor.unavailable')).toMatch(
      /PATH.*script/,
    );
    expect(await refusal({ project: 'shoe' }, 'not_found')).toContain('shop');
    expect(await refusal({}, 'input.invalid')).toContain(runner.root);
    symlinkSync(runner.home, join(runner.root, 'way-out'));
    for (const workspace of [runner.home, join(runner.root, 'way-out'), `${runner.root}-sibling`]) {
      expect(await refusal({ workspace }, 'workspace.not_allowed')).toContain(runner.root);
    }
    await refusal({ project: 'shop', workspace: '..' }, 'workspace.not_allowed');
    const elsewhere = await synod.client({ roles: ['delegate'], org: `${synod.org}-b` });
    await expectRefusal(queue(elsewhere, { prompt: '1', project: 'shop' }), 'runner.unavailable');
  });

  test('a delegate sees and steers only its own tasks, and a repeated key starts no second one', async () => {
    const [mine, other] = [await synod.client('delegate'), await synod.client('delegate')];
    const task = { prompt: '1', project: 'shop', idempotency_key: 'once' };
    const { run_id } = await run(mine, task);
    expect(await queue(mine, task)).toBe(run_id);
    await expectRefusal(queue(mine, { ...task, prompt: '2' }), 'idempotency.conflict');
    const filters = { status: 'completed', agent: 'script', project: 'shop' };
    await expect
      .poll(() => mine.call(listSubagentRuns, filters), PATIENTLY)
      .toMatchObject({ runs: [{ run_id }] });
    expect((await other.call(listSubagentRuns, {})).runs).toEqual([]);
    for (const op of [
      getTaskStatus,
      getTaskResult,
      cancelSubagentRun,
      forceCancelSubagentRun,
      revertSubagentRun,
    ]) {
      await expectRefusal(other.call(op, { run_id }), 'not_found');
    }
    expect(await synod.admin.call(getTaskResult, { run_id })).toMatchObject({ started_by: mine.name });
    await expectRefusal(mine.call('runner.claim', {}), 'auth.forbidden');
  });

  test('projects, models and the server describe themselves, and a ping takes the cheapest model', async () => {
    const shop = {
      name: 'shop',
      workspace: join(runner.root, 'shop'),
      agents: ['script'],
      runners: ['test-runner'],
    };
    expect(await delegate.call(listProjects, {})).toMatchObject({ projects: [shop] });
    expect(await delegate.call(getProject, { project: 'shop' })).toMatchObject(shop);
    expect(await delegate.call(listAgentModels, {})).toMatchObject({
      models: [{ id: 'opus' }, { id: 'haiku' }],
    });
    const ping = await run(delegate, {
      prompt: 'console.log(process.env.SYNOD_MODEL)',
      project: 'shop',
      task_name: 'ping',
    });
    expect(ping).toMatchObject({ summary: 'haiku', model: 'haiku' });

    const status = await delegate.call(getServerStatus, {});
    expect(status).toMatchObject({
      backing: synod.backing,
      runners: [{ config_file_changed_since_start: false }],
    });
    expect(status.services.filter(({ live }) => live)).toHaveLength(6);
    appendFileSync(runner.configFile, '\n');
    expect((await delegate.call(getServerStatus, {})).runners[0].config_file_changed_since_start).toBe(true);
  });
});
