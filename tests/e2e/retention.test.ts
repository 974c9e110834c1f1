import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DEFAULT_ORG, keyOf, newKey, noFindings, tryEffect } from '@synod/contracts';
import { callMethod } from '@synod/eventing';
import { openCluster } from '@synod/eventing/cluster';
import { openEmbedded } from '@synod/eventing/embedded';
import { storeCommit } from '@synod/eventing/testing';
import { createLogger } from '@synod/telemetry';
import { afterAll, beforeAll, describe, expect, inject, test } from 'vitest';
import { isolatedCluster } from '../servers/index.ts';
import { DAY_MS, InProcess } from '../support/in-process.ts';
import { placesWith } from '../support/stored.ts';
import { chain, claimFrom, oneStep, task } from './steps/runs.ts';

const log = createLogger('silent');
const org = DEFAULT_ORG;
const erased = { code: 'not_found', details: { erased_at: expect.any(String) } };

describe.each(Object.keys(inject('deployments')))('as time passes (%s)', (name) => {
  const dataDir = mkdtempSync(join(tmpdir(), 'synod-retention-'));
  const cluster = name === 'cluster' ? isolatedCluster(inject('servers')) : undefined;
  const holdersOf = (text) => placesWith(text, { dataDir, mongodbUrl: cluster?.mongodbUrl });
  /** How many more writes of the orchestrator's get through. */
  let writesLeft = Number.POSITIVE_INFINITY;
  let backing: Awaited<ReturnType<typeof openEmbedded>>;
  let synod: InProcess;
  const call = (operation, args = {}) => synod.call(operation, args);

  function failing(store, ...writes) {
    const failOr =
      (write) =>
      async (...args) => {
        if (writesLeft-- <= 0) throw new Error('Cut off.');
        return store[write](...args);
      };
    return new Proxy(store, {
      get: (_, key) => (writes.includes(key) ? failOr(key) : store[key].bind(store)),
    });
  }

  beforeAll(async () => {
    backing = await (cluster ? openCluster({ ...cluster, log }) : openEmbedded({ dir: dataDir, log }));
    synod = await new InProcess(backing, log).start({
      events: failing(backing.events, 'append', 'purge', 'scrub'),
      blobs: failing(backing.blobs, 'remove'),
    });
    await call('harness.apply', { document: JSON.stringify(oneStep) });
  });

  afterAll(async () => {
    await synod.stop();
    await backing.close();
    await cluster?.remove();
    rmSync(dataDir, { recursive: true });
  });

  const start = async (args = {}) =>
    (await call('council.start_run', { harness_id: oneStep.key, ...args })).run_id;
  const listed = async () => (await call('council.list_runs')).runs.map(({ run_id }) => run_id).sort();
  const blobsOf = async (id) => (await backing.blobs.startingWith({ org, id })).map((blob) => blob.id);

  async function ended(args = {}) {
    const run_id = await start(args);
    await call('council.cancel_run', { run_id });
    return run_id;
  }

  async function stored(category, events) {
    const key = newKey(synod.clock.now());
    await storeCommit(synod.env, { org, category, key, version: 1 }, events(key));
    return key;
  }

  async function endedTask(summary) {
    const order = {
      prompt: summary,
      agent: 'a',
      project: null,
      workspace: '/w',
      profile: 'inspect',
      mode: 'read-only',
      task_name: null,
      model: null,
      thread: null,
    };
    const key = await stored('task', (own) => [
      { type: 'TaskQueued', order, needs: [] },
      {
        type: 'TaskEnded',
        status: 'COMPLETED',
        error: null,
        report_id: `report_${own}_1`,
        changes_known: false,
      },
    ]);
    const report = {
      findings: { ...noFindings(), summary },
      logs: { stdout: '', stderr: '', executor_log: '' },
    };
    await backing.blobs.put({ org, id: `report_${key}_1` }, Buffer.from(JSON.stringify(report)));
    return `task_${key}`;
  }

  async function closedSession(words) {
    const key = await stored('session', (own) => [
      { type: 'SessionCreated', subagent: 'a', project: null, cwd: `/${words}`, runner: 'r' },
      { type: 'SessionConnected', native_id: 'n' },
      { type: 'BlobReserved', blob: `session_${own}_1` },
      { type: 'SessionClosed', reason: 'idle' },
    ]);
    await backing.blobs.put({ org, id: `session_${key}_1` }, Buffer.from(words));
    return `session_${key}`;
  }

  test('an erasure that is cut off after any write goes on from there', async () => {
    const leaf = chain({ work: task });
    const root = chain({ each: { type: 'child_run', config: { harness: leaf.key, input: 'input' } } });
    for (const document of [leaf, root]) await call('harness.apply', { document: JSON.stringify(document) });
    const run_id = await start({ harness_id: root.key, input: { word: 'cutword' } });
    const { lease_token } = await claimFrom(synod, undefined);
    await call('artifact.put', { lease_token, name: 'cutword', text: 'cutword' });
    await call('work.complete', { lease_token, output: { word: 'cutword' } });
    await call('council.get_run', { run_id, wait_ms: 30_000 });

    writesLeft = 1;
    expect(await call('council.erase_run', { run_id })).toMatchObject({ finished: false });
    const effect = { org, category: 'run', key: keyOf(run_id), effect_id: 'erasure' };
    let cuts = 0;
    do writesLeft = Math.ceil(++cuts / 3);
    while (!(await callMethod(backing.bus, tryEffect, effect, '').catch(() => false)));
    writesLeft = Number.POSITIVE_INFINITY;
    expect(cuts).toBeGreaterThan(5);
    expect(await holdersOf('cutword')).toEqual([]);
  });

  test('blobs that nothing names are collected, and no others', async () => {
    const { artifact_id } = await call('artifact.put', { name: 'kept', text: 'Kept.' });
    const [taskId, session] = [await endedTask('kept'), await closedSession('kept')];
    const large = await start({ input: { text: 'x'.repeat(300_000) } });
    const named = (await blobsOf('a')).concat(
      await blobsOf('report_'),
      await blobsOf('session_'),
      await blobsOf('commit_'),
    );
    expect(named).toHaveLength(4);
    const nowhere = newKey(Date.now());
    const strays = [
      `artifact_${nowhere}`,
      `report_${nowhere}_1`,
      `report_${keyOf(taskId)}_2`,
      `${session}_2`,
    ];
    for (const id of [...strays, `other_${nowhere}`])
      await backing.blobs.put({ org, id }, Buffer.from('Stray.'));

    await synod.pass(0);
    expect(await blobsOf(`artifact_${nowhere}`)).toHaveLength(1);
    await synod.pass(DAY_MS);
    const left = await Promise.all(['a', 'report_', 'session_', 'commit_', 'other_'].map(blobsOf));
    expect(left.flat()).toEqual([...named, `other_${nowhere}`]);
    expect(await call('artifact.get', { artifact_id })).toMatchObject({ text: 'Kept.' });
    await call('council.cancel_run', { run_id: large });
    await call('council.erase_run', { run_id: large });
  });

  test('what has ended is erased by age, by the periods of its team, and forgotten a week later', async () => {
    await call('admin.set_retention', { runs_days: 2, tasks_days: 2, sessions_days: 2 });
    await call('admin.set_retention', { team: 'legal' });
    await call('admin.set_retention', { team: 'hasty', runs_days: 1 });
    const asked = await ended();
    await call('council.erase_run', { run_id: asked });
    const [old, legal, hasty] = [
      await ended({ title: 'oldword' }),
      await ended({ team: 'legal' }),
      await ended({ team: 'hasty' }),
    ];
    const [live, endsLate] = [await start(), await start()];
    const [run_id, session] = [await endedTask('oldword'), await closedSession('oldword')];
    await expect.poll(async () => (await call('session.list', {})).sessions).toHaveLength(2);
    await expect.poll(async () => (await call('list_subagent_runs')).runs).toHaveLength(2);
    await expect
      .poll(async () => (await call('council.list_runs', { team: 'hasty' })).runs)
      .toMatchObject([{ status: 'cancelled' }]);

    await synod.pass(1.5 * DAY_MS);
    await expect(call('council.get_run', { run_id: hasty })).rejects.toMatchObject(erased);
    expect(await listed()).toEqual([old, legal, live, endsLate].sort());
    await call('council.cancel_run', { run_id: endsLate });

    await synod.pass(DAY_MS);
    expect(await listed()).toEqual([legal, live, endsLate].sort());
    await expect(call('get_task_result', { run_id })).rejects.toMatchObject(erased);
    await expect(call('session.status', { session })).rejects.toMatchObject(erased);
    expect(await holdersOf('oldword')).toEqual([]);

    await call('admin.set_retention', { team: 'legal', inherit: true });
    await synod.pass(8 * DAY_MS);
    expect(await listed()).toEqual([live]);
    expect(await backing.events.read({ org, category: 'run', key: keyOf(old) }, 0)).toEqual([]);
    await expect(call('council.get_run', { run_id: asked })).rejects.toMatchObject(erased);
  });

  test("a trigger's firings go at the age of runs, but for one whose run is live", async () => {
    await call('admin.set_retention', { runs_days: 2 });
    await call('trigger.put', {
      key: 'hook',
      harness_id: oneStep.key,
      webhook: { verify: 'bearer', secret: 'none' },
    });
    const fire = () => call('trigger.fire', { key: 'hook' });
    const [live, old] = [await fire(), await fire()];
    await call('council.cancel_run', { run_id: old.run_id });
    await synod.pass(1.5 * DAY_MS);
    const young = await fire();
    await call('council.cancel_run', { run_id: young.run_id });
    await synod.pass(DAY_MS);
    expect((await call('trigger.get', { key: 'hook' })).firings).toEqual([young, live]);
  });
});
