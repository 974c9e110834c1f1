import { openTestEnvironment, storeCommit } from '@synod/eventing/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Projecting } from './projecting.ts';
import { boardNodeProjection, boardNodesView } from './projections/board-nodes.ts';
import { runsView } from './projections/run-rows.ts';
import { approvalsView, runProjection } from './projections/runs.ts';
import { rebuildViews } from './rebuild.ts';
import { allRows, runHead, storeGatedRun } from './testing/runs.ts';

const SWEEP_MS = 1000;

async function startProjecting(env) {
  const { stop } = await new Projecting(env, runProjection).start();
  onTestFinished(stop);
}

const statuses = async (env) => (await allRows(env, runsView)).map(({ id, body }) => `${id} ${body.status}`);

test('a notice that skips a version brings the rows up to date, without a sweep', async () => {
  const env = await openTestEnvironment();
  await startProjecting(env);
  const [, second] = await storeGatedRun(env, 'a');
  env.bus.publish(second);
  await expect.poll(() => statuses(env), { interval: 1 }).toEqual(['a waiting_for_user']);
});

test('commits that were never published are found by a sweep, and give the rows that a rebuild gives', async () => {
  const env = await openTestEnvironment();
  await storeGatedRun(env, 'a');
  await startProjecting(env);
  await storeCommit(env, runHead('a', 3), [{ type: 'RunStatusChanged', status: 'cancelled' }]);
  await storeGatedRun(env, 'b');
  await env.clock.turn(SWEEP_MS);
  expect(await statuses(env)).toEqual(['a cancelled', 'b waiting_for_user']);

  const rows = () => Promise.all([runsView, approvalsView].map((view) => allRows(env, view)));
  const projected = await rows();
  await rebuildViews(env);
  expect(await rows()).toEqual(projected);
});

test('a commit that changes no row costs no write, and one that undoes a change does', async () => {
  const env = await openTestEnvironment();
  await storeGatedRun(env, 'a');
  await startProjecting(env);
  const versions = async () => (await allRows(env, runsView)).map(({ version }) => version);
  await storeCommit(env, runHead('a', 3), [{ type: 'RunClockChanged' }]);
  await env.clock.turn(SWEEP_MS);
  expect(await versions()).toEqual([2]);

  // Another replica may have stored the row of version 4.
  await storeCommit(env, runHead('a', 4), [{ type: 'RunStatusChanged', status: 'running' }]);
  await storeCommit(env, runHead('a', 5), [{ type: 'RunStatusChanged', status: 'waiting_for_user' }]);
  await env.clock.turn(SWEEP_MS);
  expect(await versions()).toEqual([5]);
});

test('the rows of an earlier release gain their new fields as a projector starts', async () => {
  const env = await openTestEnvironment();
  await storeGatedRun(env, 'a');
  const earlier = {
    ...runProjection,
    main: { name: 'runs', filters: ['status'] },
    mainRow: () => ({ sort: 'a', body: { status: 'waiting_for_user' } }),
    children: undefined,
  };
  const { stop } = await new Projecting(env, earlier).start();
  // Far enough for its sweep to store a cursor past the run.
  for (let sweeps = 0; sweeps < 5; sweeps++) await env.clock.turn(SWEEP_MS);
  await stop();

  await startProjecting(env);
  const found = await env.views.list(runsView, { org: 'acme', where: { harness_key: 'gated' }, limit: 9 });
  expect(found).toMatchObject([{ body: { labels: {}, cost_usd: 0, error: null } }]);
  expect(await allRows(env, approvalsView)).toMatchObject([{ body: { harness_key: 'gated' } }]);
});

test('a stream that cannot be projected is parked, and stops no other in its batch', async () => {
  const env = await openTestEnvironment();
  await storeCommit(env, runHead('a', 1), [{ type: 'RunStatusChanged', status: 'running' }]);
  await storeGatedRun(env, 'b');
  await startProjecting(env);
  await storeGatedRun(env, 'c');
  await env.clock.turn(SWEEP_MS);

  expect(await statuses(env)).toEqual(['b waiting_for_user', 'c waiting_for_user']);
  expect(await env.metrics.render()).toContain('synod_parked_streams{consumer="projector_runs"} 1');
});

test('a replica that starts on a large board writes only what is not stored, in writes of a bounded size', async () => {
  const env = await openTestEnvironment();
  const add = (version, count) => {
    const node = { type: 'NodeCreated', title: 'Node', status: 'todo', description: null, depends_on: [] };
    const events = Array.from({ length: count }, (_, at) => ({ ...node, node_id: `${version}_${at}` }));
    return storeCommit(env, { org: 'acme', category: 'board', key: 'main', version }, events);
  };
  const put = vi.spyOn(env.views, 'put');
  async function sizesWrittenByNewReplica() {
    put.mockClear();
    const { stop } = await new Projecting(env, boardNodeProjection).start();
    await env.clock.turn(SWEEP_MS);
    await stop();
    return put.mock.calls.filter(([view]) => view === boardNodesView).map(([, rows]) => rows.length);
  }
  await add(1, 1500);
  expect(await sizesWrittenByNewReplica()).toEqual([1000, 500]);
  await add(2, 3);
  expect(await sizesWrittenByNewReplica()).toEqual([3]);
  expect(await allRows(env, boardNodesView)).toHaveLength(1503);
});
