import { spawn } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { noFindings } from '@synod/contracts';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { MockRunner, profile } from '../fuzz/mock-runner.ts';
import { builtCli, runCli } from '../support/cli.ts';
import { describeOnBothBackings, expectRefusal } from '../support/index.ts';
import { chain, claimFrom, settled, startRun, task } from './steps/runs.ts';

const WORDS = 'private words';
const spent = (cost_usd) => ({ cost_usd, tokens: cost_usd * 1000, model_calls: 1 });

/** A runner in words only. */
async function takeJob({ call }, offers) {
  const { runner_id, name: runner } = profile;
  const { job } = await call('runner.claim', { runner_id, runner, offers, lease_sec: 60, wait_ms: 30_000 });
  return job.lease_token;
}

describeOnBothBackings('spend', (synod) => {
  const report = (args, client = synod.admin) => client.call('usage.report', args);

  beforeAll(async () => {
    const { call } = synod.admin;
    await synod.publish({ ...chain({ work: task }), key: 'child' });
    const parent = { ...chain({ each: { type: 'child_run', config: { harness: 'child' } } }), key: 'parent' };
    const run_id = await startRun(synod, parent, { team: 'payments', labels: { fleet: 'may' } });
    const failing = await claimFrom(synod.admin, undefined, { agent_id: '=cmd', model: 'small' });
    await call('work.heartbeat', { lease_token: failing.lease_token, usage: spent(0.5) });
    await call('work.fail', { lease_token: failing.lease_token, error: 'No.', usage: spent(1) });
    const { lease_token } = await claimFrom(synod.admin, undefined, { agent_id: 'bob', model: 'large' });
    await call('work.complete', { lease_token, usage: spent(2) });
    await settled(synod, run_id);

    await call('runner.register', { runner: profile });
    const runner = new MockRunner(synod.admin);
    await call('run_subagent', { prompt: WORDS, agent: 'mock', project: 'shop', wait_for_result: false });
    const ofTask = await takeJob(synod.admin, ['runner:mock', 'executor:mock', 'project:shop']);
    await call('runner.start_task', { lease_token: ofTask, workspace_path: '/shop' });
    const usage = { ...spent(4), input_tokens: 0, output_tokens: 4000, estimated: false };
    await call('runner.finish_task', {
      ...{ lease_token: ofTask, status: 'FAILED', changes_known: true },
      findings: { ...noFindings(), model: 'large', usage },
      logs: { stdout: '', stderr: '', executor_log: '' },
    });

    await call('session.open', { subagent: 'mock', cwd: '/shop', wait_ms: 0 });
    const ofSession = await takeJob(synod.admin, ['sessions:mock']);
    for (const [at, cost_usd] of [3, 8].entries()) {
      const progress = {
        plan: [],
        title: null,
        commands: [],
        usage: { cost_usd, output_tokens: cost_usd * 1000 },
      };
      const news = { items: [], settled: [], progress };
      await call('runner.report_session', { lease_token: ofSession, number: at + 1, news });
    }
    await runner.stop();
  });

  test('a report counts a child, a failed attempt, a task and a session, each once', async () => {
    expect(await report({ group_by: ['team', 'harness', 'model'] })).toMatchObject({
      rows: [
        { team: null, harness: null, model: null, cost_usd: 8 },
        { team: null, harness: null, model: 'large', cost_usd: 4 },
        { team: 'payments', harness: 'child', model: 'large', cost_usd: 2 },
        { team: 'payments', harness: 'child', model: 'small', cost_usd: 1 },
      ],
      total: { cost_usd: 15, tokens: 15_000, model_calls: 3 },
    });
    expect((await report({ labels: { fleet: 'may' } })).total.cost_usd).toBe(3);
    expect((await report({ labels: { fleet: 'june' } })).rows).toEqual([]);
    await expectRefusal(report({ from: '2030-01-01T09:00Z' }), 'input.invalid');
  });

  test("a team's member gets that team's alone", async () => {
    const [own, other] = [await synod.client('viewer@payments'), await synod.client('viewer@search')];
    expect((await report({}, own)).total.cost_usd).toBe(3);
    expect((await report({ team: 'payments' }, other)).rows).toEqual([]);
    expect((await report({ labels: { fleet: 'may' } }, other)).rows).toEqual([]);
  });

  test("synod usage writes CSV in which an agent's name is no formula", async () => {
    const args = ['usage', '--by', 'agent', '--team', 'payments', '--from', '2d', '--csv'];
    expect(await runCli(args, { SYNOD_URL: synod.urls[0], SYNOD_TOKEN: synod.admin.token })).toMatchObject({
      code: 0,
      stdout: `agent,cost_usd,tokens,model_calls\n"bob",2,2000,1\n"'=cmd",1,1000,1\n`,
    });
  });
});

describeOnBothBackings('the audit log', (synod) => {
  const gated = chain({ work: task, gate: { type: 'human_gate', config: { approvers: ['ada'] } } });
  const end = async () => (await synod.admin.call('audit.list', { limit: 1000 })).next_cursor;

  test('it has each change once, and each that was refused for lack of rights, without their words', async () => {
    const [ada, eve, worker] = [
      await synod.client({ name: 'ada', roles: ['approver'] }),
      await synod.client({ name: 'eve', roles: ['approver'] }),
      await synod.client({ name: 'bot', roles: ['worker'] }),
    ];
    const cursor = await end();
    const { harness_id, version_id } = await synod.publish(gated);
    const start = {
      version_id,
      team: 'payments',
      title: WORDS,
      input: { text: WORDS },
      idempotency_key: 'one',
    };
    const { run_id } = await synod.admin.call('council.start_run', start);
    await synod.admin.call('council.start_run', start);
    const { lease_token } = await claimFrom(worker, run_id);
    await worker.call('artifact.put', { lease_token, name: 'notes', text: WORDS });
    await worker.call('work.complete', { lease_token });
    const [{ approval_id, digest }] = (await settled(synod, run_id)).approvals;
    await expectRefusal(worker.call('council.cancel_run', { run_id, reason: WORDS }), 'auth.forbidden');
    await expectRefusal(worker.call('audit.list', {}), 'auth.forbidden');
    await eve.call('approval.decide_many', { approvals: [{ approval_id, digest }], decision: 'approve' });
    for (const _ of [1, 2])
      await ada.call('approval.decide', { approval_id, decision: 'approve', comment: WORDS });
    const { node_id } = await synod.admin.call('board.create_node', { title: WORDS });
    const { token_id, token } = await synod.admin.call('admin.create_token', {
      name: 'ci',
      roles: ['viewer'],
    });

    const { entries } = await synod.admin.call('audit.list', { cursor });
    const [ok, forbidden] = [{ outcome: 'ok' }, { outcome: 'auth.forbidden' }];
    expect(entries).toHaveLength(7);
    expect(entries.toSorted((a, b) => a.action.localeCompare(b.action))).toMatchObject([
      { action: 'admin.create_token', target: token_id, details: { name: 'ci', roles: ['viewer'] }, ...ok },
      {
        action: 'approval.decide',
        actor: 'ada',
        target: approval_id,
        team: 'payments',
        details: { decision: 'approve', digest, run_id },
      },
      { action: 'approval.decide_many', actor: 'eve', target: approval_id, ...forbidden },
      { action: 'board.create_node', target: node_id, team: null, ...ok },
      { action: 'council.cancel_run', actor: 'bot', target: run_id, ...forbidden },
      {
        action: 'council.start_run',
        actor: 'owner',
        target: run_id,
        team: 'payments',
        details: { version_id },
        ...ok,
      },
      { action: 'harness.apply', target: harness_id, details: { version_id, status: 'published' }, ...ok },
    ]);
    for (const text of [WORDS, token]) expect(JSON.stringify(entries)).not.toContain(text);

    const auditor = await synod.client('auditor@payments');
    const seen = (await auditor.call('audit.list', {})).entries.map(({ action }) => action);
    expect(seen).toEqual(['council.start_run', 'approval.decide']);
  });

  test('synod audit export goes on from its cursor file, and follows', async () => {
    const dir = mkdtempSync(join(tmpdir(), 'synod-audit-'));
    const file = join(dir, 'cursor');
    writeFileSync(file, `\uFEFF${await end()}\r\n\r\n`);
    const put = (key) => synod.admin.call('team.put', { key, max_leases: 3 });
    await put('first');
    const env = { SYNOD_URL: synod.urls[0], SYNOD_TOKEN: (await synod.client('auditor')).token };
    const args = [builtCli(), 'audit', 'export', '--follow', '--action', 'team.put', '--cursor-file', file];
    const child = spawn(process.execPath, args, { env, stdio: ['ignore', 'pipe', 'inherit'] });
    onTestFinished(() => {
      child.kill('SIGKILL');
      rmSync(dir, { recursive: true, maxRetries: 3 });
    });
    const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
    const next = async () => JSON.parse((await lines.next()).value);
    expect(await next()).toMatchObject({ target: 'first', details: { max_leases: 3 } });
    await put('second');
    expect(await next()).toMatchObject({ target: 'second' });
    await expect.poll(() => readFile(file, 'utf8')).toBe(`${await end()}\n`);
  });
});
