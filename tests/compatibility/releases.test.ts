import {
  claimWork,
  completeWork,
  decideApproval,
  getHarness,
  getRun,
  isRefusal,
  startRun,
  whoami,
} from '@synod/contracts';
import { afterAll, beforeAll, describe, expect, inject, test } from 'vitest';
import { isolatedCluster } from '../servers/index.ts';
import { version } from '../support/cli.ts';
import { Deployment } from '../support/deployment.ts';
import { expectRefusal } from '../support/index.ts';
import { followLogs, isErrorLine } from '../support/logs.ts';
import { placesWith } from '../support/stored.ts';
import { Synod } from '../support/synod.ts';
import { readFixture, releases } from './fixture.ts';
import { copyIn } from './stored-data.ts';

test('this version has its fixtures', () => {
  expect(releases()).toContain(version);
});

const cases = releases().flatMap((release) =>
  Object.keys(inject('deployments')).map((backing) => [release, backing]),
);

describe.each(cases)('what %s stored (%s)', (release, backing) => {
  const { data, tokens, readings, unfinished } = readFixture(release, backing);
  const synod = new Synod(backing);
  let deployment: Deployment;

  beforeAll(async () => {
    const cluster = backing === 'cluster' ? isolatedCluster(inject('servers')) : undefined;
    deployment = new Deployment({ cluster, replicas: 1, together: true });
    await copyIn(deployment.storage, data);
    await deployment.start();
    await synod.attach(deployment.access, { own: deployment });
    // The data is a copy, as after a restore. Since 0.2.0 a store can tell, and suspends its tokens.
    if (release !== '0.1.0')
      await synod.withToken(deployment.access.adminToken).call('admin.resume_tokens', {});
  });

  afterAll(async () => {
    const errors = followLogs(deployment.access.logFiles, true)().filter(isErrorLine);
    await deployment.remove();
    expect(errors).toEqual([]);
  });

  // A later release may add fields.
  async function expectSameAnswers() {
    const admin = synod.withToken(tokens.admin);
    for (const { operation, args, answer } of readings) {
      expect.soft(await admin.call(operation, args), operation).toMatchObject(answer);
    }
  }

  test('reads as it did then, also after its lists are rebuilt', async () => {
    await expectSameAnswers();
    expect(await synod.cli(['rebuild-views'])).toMatchObject({ code: 0 });
    await expectSameAnswers();
  });

  test('keeps a revoked token out', async () => {
    await expectRefusal(synod.withToken(tokens.revoked).call(whoami, {}), 'auth.required');
  });

  test("shares its harnesses with every team, and shows a team's member none of its runs", async () => {
    const { org } = await synod.withToken(unfinished.token).call(whoami, {});
    const { call } = await synod.client({ org, roles: ['admin@payments'] });
    expect((await call('harness.list', {})).harnesses).toContainEqual(
      expect.objectContaining({ key: 'gated' }),
    );
    expect(await call('council.list_runs', {})).toMatchObject({ runs: [] });
    await expectRefusal(call(getRun, { run_id: unfinished.gated.run_id }), 'not_found');
  });

  test('protects its gated harnesses, and no others', async () => {
    const { call } = synod.withToken(unfinished.token);
    expect(await call(getHarness, { harness_id: 'gated' })).toMatchObject({
      protection: { publishers: null },
    });
    expect(await call(getHarness, { harness_id: 'leased' })).toMatchObject({ protection: null });
  });

  test('lets its runs go on, and remembers what started them', async () => {
    const { gated, leased, token } = unfinished;
    const { call } = synod.withToken(token);
    const again = await call(startRun, { harness_id: 'gated', idempotency_key: 'gated' });
    expect(again.run_id).toBe(gated.run_id);

    await call(decideApproval, { approval_id: gated.approval_id, decision: 'approve' });
    // Whether the lease has outlived the wait is not this test's concern.
    await call(completeWork, { lease_token: leased.lease_token }).catch(async (error) => {
      if (!isRefusal(error, 'lease.lost')) throw error;
      const { lease_token } = await call(claimWork, { agent_id: 'bob', wait_ms: 20_000 });
      await call(completeWork, { lease_token });
    });
    for (const { run_id } of [gated, leased]) {
      expect(await call(getRun, { run_id })).toMatchObject({ status: 'completed' });
    }
  });

  // It comes last, since it takes away what the others read.
  test('lets its runs and tasks be erased, with their blobs and rows', async () => {
    const { call } = synod.withToken(tokens.admin);
    const inBlob = 'A long answer. A long answer.';
    expect(await placesWith(inBlob, deployment.storage)).not.toEqual([]);
    const roots = (await call('council.list_runs', {})).runs.filter((run) => !run.parent_run_id);
    const tasks = (await call('list_subagent_runs', {})).runs;
    expect(Math.min(roots.length, tasks.length)).toBeGreaterThan(0);

    await Promise.all([
      ...roots.map(({ run_id }) => call('council.erase_run', { run_id })),
      ...tasks.map(({ run_id }) => call('erase_task', { run_id })),
    ]);
    const erased = { code: 'not_found', details: { erased_at: expect.any(String) } };
    for (const { run_id } of roots) await expect(call(getRun, { run_id })).rejects.toMatchObject(erased);
    for (const { run_id } of tasks)
      await expect(call('get_task_result', { run_id })).rejects.toMatchObject(erased);
    const left = async () => [
      ...(await call('council.list_runs', {})).runs,
      ...(await call('list_subagent_runs', {})).runs,
      ...(await call('approval.list', {})).approvals,
      ...(await placesWith(inBlob, deployment.storage)),
    ];
    await expect.poll(left, { timeout: 60_000, interval: 250 }).toEqual([]);
  });
});
