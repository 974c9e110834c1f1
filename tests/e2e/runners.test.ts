import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import {
  forceCancelSubagentRun,
  getServerStatus,
  getTaskResult,
  reconcileTasks,
  revertSubagentRun,
} from '@synod/contracts';
import { expect, onTestFinished, test } from 'vitest';
import { describeOnBothBackings, runCli } from '../support/index.ts';
import {
  ended,
  isRunning,
  LINGER,
  lingering,
  PATIENTLY,
  pidsIn,
  queue,
  run,
  SHORT_SEC,
  SPEND,
  SPENT,
  until,
  untilStatus,
} from './steps/tasks.ts';

const mode = 'workspace-write';
const noneLeft = (pids) => expect.poll(() => pids.filter(isRunning), PATIENTLY).toEqual([]);

describeOnBothBackings('a runner', (synod) => {
  let orgs = 0;

  /** A runner and a delegate in an organisation of their own. */
  async function pair(config, plan = {}) {
    const org = `${synod.org}-${++orgs}`;
    const [runner, delegate] = await Promise.all([
      synod.runner({ config, org, ...plan }),
      synod.client({ roles: ['delegate'], org }),
    ]);
    return { runner, delegate };
  }

  test('that has signed on responds, though its gateway is too busy to accept another connection', async () => {
    const { hostname, port } = new URL(synod.access.gatewayUrls[0]);
    let isBusy = false;
    const door = createServer((socket) => {
      socket.on('error', () => {});
      if (isBusy) return;
      socket.pipe(connect(Number(port), hostname).on('error', () => {})).pipe(socket);
      socket.on('data', (bytes) => {
        isBusy ||= bytes.includes('runner.register');
      });
    }).listen(0, '127.0.0.1');
    onTestFinished(() => void door.close());
    await once(door, 'listening');
    const { runner, delegate } = await pair(
      {},
      { variables: { SYNOD_URL: `http://127.0.0.1:${door.address().port}` } },
    );
    expect((await delegate.call(getServerStatus, {})).runners).toMatchObject([{ responding: true }]);
    await runner.process.stop('SIGKILL');
  });

  test('that is killed leaves no process; once it is back its task can be reverted, and one that had not started runs', async () => {
    const { runner, delegate } = await pair({ lease_sec: SHORT_SEC });
    const first = await queue(delegate, {
      prompt: `fs.writeFileSync('half', 'done'); ${SPEND} ${LINGER}`,
      project: 'shop',
      mode,
    });
    const pids = await lingering(delegate, first);
    await untilStatus(delegate, first, SPENT);
    expect(await delegate.call(getTaskResult, { run_id: first })).toMatchObject({
      status: 'RUNNING',
      ...SPENT,
    });
    const second = await queue(delegate, { prompt: `fs.writeFileSync('next', '')`, project: 'shop', mode });
    await untilStatus(delegate, second, { queue_reason: expect.stringContaining(first) });

    await runner.process.stop('SIGKILL');
    await noneLeft(pids);
    expect(await ended(delegate, first)).toMatchObject({
      status: 'INTERRUPTED',
      error: { code: 'task.interrupted' },
      executor_log: expect.stringContaining('pids'),
      changed_files_available: false,
      ...SPENT,
    });
    await runner.process.start();
    expect(await ended(delegate, second)).toMatchObject({ status: 'COMPLETED', changed_files: ['next'] });
    await untilStatus(delegate, first, { changed_files_available: true });
    expect(await delegate.call(getTaskResult, { run_id: first, include_output: true })).toMatchObject({
      status: 'INTERRUPTED',
      executor_log: expect.stringContaining('pids'),
      changed_files: ['half'],
      change_set: expect.any(String),
      risk_flags: ['usage_partial'],
      ...SPENT,
    });
    await delegate.call(revertSubagentRun, { run_id: first });
    expect(readdirSync(join(runner.root, 'shop'))).toEqual(['next']);
  });

  test('that is gone has its tasks closed on request, long before their leases run out', async () => {
    const { runner, delegate } = await pair({ lease_sec: 600 }, { overHttp: true });
    const task = { prompt: LINGER, project: 'shop' };
    const [forced, reconciled] = [await queue(delegate, task), await queue(delegate, task)];
    await Promise.all([lingering(delegate, forced), lingering(delegate, reconciled)]);
    await runner.process.stop('SIGKILL');
    expect(await delegate.call(forceCancelSubagentRun, { run_id: forced })).toMatchObject({
      status: 'INTERRUPTED',
    });
    expect(await delegate.call(reconcileTasks, {})).toMatchObject({
      reconciled: [{ run_id: reconciled, status: 'INTERRUPTED' }],
    });
    expect((await delegate.call(getServerStatus, {})).runners).toMatchObject([{ responding: false }]);
  });

  test('ends a task that runs past task_timeout_sec', async () => {
    const { delegate } = await pair({ task_timeout_sec: SHORT_SEC });
    const result = await run(delegate, { prompt: SPEND + LINGER, project: 'shop' });
    expect(result).toMatchObject({ status: 'FAILED', error: { code: 'task.timeout' }, ...SPENT });
    expect(pidsIn(result.stdout).filter(isRunning)).toEqual([]);
  });

  test('drains on SIGTERM: a quick task finishes, a slow one is interrupted and can be reverted after a restart', async () => {
    const { runner, delegate } = await pair({ drain_sec: SHORT_SEC });
    const [gate, workspace] = [runner.workspace(), runner.workspace({ a: 'before' })];
    const quick = await queue(delegate, { prompt: until(gate), workspace: gate });
    const slow = await queue(delegate, {
      prompt: `fs.writeFileSync('a', 'after'); ${LINGER}`,
      workspace,
      mode,
    });
    const pids = await lingering(delegate, slow);
    const waiting = await queue(delegate, { prompt: '1', workspace, mode });
    await untilStatus(delegate, waiting, { queue_reason: expect.stringContaining(slow) });

    const exited = runner.process.stop('SIGTERM');
    await untilStatus(delegate, waiting, { queue_reason: expect.stringContaining('No runner') });
    writeFileSync(join(gate, 'go'), '');
    expect(await exited).toBe(0);
    expect(pids.filter(isRunning)).toEqual([]);
    expect((await ended(delegate, quick)).status).toBe('COMPLETED');
    expect(await ended(delegate, slow)).toMatchObject({ status: 'INTERRUPTED', changed_files: ['a'] });

    await runner.process.start();
    expect((await ended(delegate, waiting)).status).toBe('COMPLETED');
    await delegate.call(revertSubagentRun, { run_id: slow });
    expect(readFileSync(join(workspace, 'a'), 'utf8')).toBe('before');
  });

  test('does not start with a bad config or token, and names the cause and the fix', async () => {
    const { runner, delegate } = await pair({});
    const start = (variables) =>
      runCli(['runner', '--config', runner.configFile], {
        HOME: runner.home,
        ...runner.access,
        ...variables,
      });
    for (const SYNOD_TOKEN of [delegate.token, 'unknown']) {
      expect(await start({ SYNOD_TOKEN })).toMatchObject({
        code: 1,
        stderr: expect.stringMatching(/SYNOD_TOKEN must.*role runner/),
      });
    }
    writeFileSync(runner.configFile, 'name: a\nslot: 2\n');
    expect(await start({})).toMatchObject({
      code: 1,
      stderr: `synod: ${runner.configFile}:2:1: There is no setting slot. The nearest is slots.\n`,
    });
  });
});

describeOnBothBackings(
  'when Synod is down',
  (synod) => {
    test('a task with a long lease goes on, and one whose lease cannot be renewed is stopped and reported', async () => {
      const [hasty, patient] = await Promise.all(
        [SHORT_SEC, 600].map((lease_sec) => synod.runner({ config: { lease_sec } })),
      );
      const delegate = await synod.client('delegate');
      const gate = patient.workspace();
      const lasting = await queue(delegate, { prompt: until(gate), workspace: gate });
      const stopped = await queue(delegate, { prompt: LINGER, workspace: hasty.workspace() });
      const pids = await lingering(delegate, stopped);
      await untilStatus(delegate, lasting, { status: 'RUNNING' });

      await synod.killAll();
      await noneLeft(pids);
      writeFileSync(join(gate, 'go'), '');
      await synod.restart();
      expect((await ended(delegate, lasting)).status).toBe('COMPLETED');
      expect((await ended(delegate, stopped)).status).toBe('INTERRUPTED');
    });
  },
  { private: true },
);
