import { randomBytes } from 'node:crypto';
import { beforeAll, expect, test } from 'vitest';
import { describeOnBothBackings, expectRefusal, scriptExecutor, type TestRunner } from '../support/index.ts';
import { filesWith, placesWith } from '../support/stored.ts';
import { cliOf } from './steps/cli.ts';
import { harnessOf, roleExecutor, scratchSpace, writes } from './steps/coding.ts';
import { takeSeat } from './steps/council.ts';
import { chain, claimFrom, listAll, oneStep, settled, startRun, task, workOn } from './steps/runs.ts';
import { run as runTask } from './steps/tasks.ts';

const scratch = scratchSpace();
/** One word in lower case, which is how a list's index would hold it. */
const newMarker = () => `marker${randomBytes(8).toString('hex')}`;
const erased = { code: 'not_found', details: { erased_at: expect.any(String) } };
const seat = (type) => ({ type, role: 'worker', config: { deliberation_key: 'topic' } });

/** A root with a child that writes code, and with the marker in all that people and agents can write. */
async function markedTree(synod, marker) {
  const { admin } = synod;
  const write = writes(`fs.writeFileSync(section('run_input').word + '.txt', prompt); return prompt;`);
  const coder = harnessOf({ write }, {}, 'write>done');
  await synod.publish(coder);
  const child = {
    harness: coder.key,
    input: '{"word": input.word}',
    title: '{{ input.word }}',
    project: 'shop',
  };
  const root = chain(
    {
      work: { ...task, config: { prompt: 'Use {{ input.word }}.' } },
      debate: seat('debate'),
      judge: seat('judge'),
      code: { type: 'child_run', config: child },
      gate: { type: 'human_gate', config: { message: 'Take {{ input.word }}?' } },
      wait: { type: 'wait', config: { signal: 'go' } },
      last: task,
    },
    { concurrency: { key: '{{ input.word }}', when_full: 'join' } },
  );
  await synod.publish(root);
  const start = {
    harness_id: root.key,
    input: { word: marker },
    title: marker,
    labels: { [marker]: marker },
    idempotency_key: marker,
  };
  const { run_id } = await admin.call('council.start_run', start);
  await admin.call('council.start_run', { ...start, idempotency_key: `${marker}-joined` });
  await admin.call('artifact.put', { run_id, name: marker, uri: `https://example.com/${marker}` });

  const holder = async () => {
    const { lease_token } = await claimFrom(admin, run_id, { idempotency_key: newMarker() });
    return (name, args) => admin.call(name, { lease_token, ...args });
  };
  await (await holder())('work.release', { reason: marker });
  const worker = await holder();
  await worker('work.heartbeat', { progress: marker, usage: { tokens: 10, cost_usd: 0.5 } });
  const { artifact_id } = await worker('artifact.put', {
    name: marker,
    text: marker,
    idempotency_key: marker,
  });
  // A commit this large is stored as a blob.
  await worker('work.complete', { output: { [marker]: marker.repeat(15_000) }, artifact_ids: [artifact_id] });

  const debater = await takeSeat(admin, run_id, 'ada');
  const { proposal_id } = await debater.call('council.submit_proposal', { summary: marker });
  await debater.call('council.add_claim', { proposal_id, statement: marker });
  await debater.call('council.submit_critique', { proposal_id, body: marker });
  await debater.call('work.complete');
  const judge = await takeSeat(admin, run_id, 'bob');
  await judge.call('council.record_decision', { proposal_id, rationale: marker });
  await judge.call('work.complete');

  const [{ approval_id }] = (await settled(synod, run_id)).approvals;
  await admin.call('council.pause_run', { run_id, reason: marker });
  await admin.call('council.advance_run', { run_id });
  await admin.call('approval.decide', { approval_id, decision: 'approve', comment: marker });
  await admin.call('council.signal_run', { run_id, signal: 'go', payload: { word: marker } });
  await (await holder())('work.fail', { error: marker, retryable: false });
  await admin.call('council.retry_step', { run_id });
  await admin.call('council.cancel_run', { run_id, reason: marker });

  const children = () => listAll(admin, 'council.list_runs', 'runs', { parent_run_id: run_id });
  await expect.poll(children).toMatchObject([{ status: 'completed' }]);
  const [{ run_id: child_id }] = await children();
  expect((await admin.call('council.get_patch', { run_id: child_id })).patch).toContain(marker);
  return { run_id, child_id, artifact_id, approval_id, start };
}

describeOnBothBackings(
  'erasure',
  (synod) => {
    let runner: TestRunner;
    const holdersOf = async (marker) => [
      ...(await placesWith(marker, synod.storage)),
      ...filesWith(marker, runner.home).filter((path) => !path.startsWith('work/')),
    ];

    async function listsAndTotals() {
      const { admin } = synod;
      return {
        runs: await listAll(admin, 'council.list_runs', 'runs'),
        approvals: await listAll(admin, 'approval.list', 'approvals'),
        artifacts: await listAll(admin, 'artifact.list', 'artifacts'),
        total: (await admin.call('usage.report', { group_by: ['harness'] })).total,
      };
    }

    beforeAll(async () => {
      const projects = { shop: { workspace: scratch.repository({ 'a.txt': 'one\n' }) } };
      runner = await synod.runner({
        config: { projects, executors: { role: roleExecutor, script: scriptExecutor } },
      });
    });

    test("a task's words are in no store and no file of its runner, and only an admin erases it", async () => {
      const marker = newMarker();
      const prompt = `fs.writeFileSync('a.txt', '${marker}'); console.log('${marker}'); console.error('${marker}')`;
      const order = { prompt, agent: 'script', task_name: marker, thread: marker, mode: 'workspace-write' };
      const delegate = await synod.client('delegate');
      const { run_id, change_set } = await runTask(delegate, { ...order, workspace: runner.workspace() });
      expect(change_set).toMatch(/^artifact_/);
      expect(await holdersOf(marker)).not.toEqual([]);
      await expectRefusal(delegate.call('erase_task', { run_id }), 'auth.forbidden');

      const cli = cliOf(synod).run;
      expect(await cli(['tasks', 'erase', run_id])).toMatchObject({ code: 2 });
      expect(await cli(['tasks', 'erase', run_id, '--yes'])).toMatchObject({ code: 0 });
      await expect(delegate.call('get_task_result', { run_id })).rejects.toMatchObject(erased);
      await expect.poll(() => holdersOf(marker)).toEqual([]);
      expect((await delegate.call('list_subagent_runs', {})).runs).toEqual([]);
    });

    test("a tree's words are in no store, though every service is killed halfway, and a rebuild changes nothing", async () => {
      const { admin } = synod;
      const marker = newMarker();
      const { run_id, child_id, artifact_id, approval_id, start } = await markedTree(synod, marker);
      const kept = await startRun(synod, oneStep, { title: 'Kept' });
      await expectRefusal(admin.call('council.erase_run', { run_id: kept }), 'state.conflict');
      await workOn(admin, kept);
      await expect(admin.call('council.erase_run', { run_id: child_id })).rejects.toMatchObject({
        code: 'state.conflict',
        details: { root_run_id: run_id },
      });
      expect(await holdersOf(marker)).not.toEqual([]);

      // Without a projector it cannot get past sealing the tree. One process can only be killed as soon as it has begun.
      if (synod.backing === 'cluster') await synod.kill('projector');
      const erasing = admin.call('council.erase_run', { run_id }).catch(() => {});
      await expect
        .poll(() => admin.call('council.get_run', { run_id }).catch((error) => error), { interval: 1 })
        .toMatchObject(erased);
      await expectRefusal(admin.call('artifact.get', { artifact_id }), 'not_found');
      await synod.killAll();
      await erasing;
      await synod.restart();

      await expect.poll(() => holdersOf(marker), { timeout: 60_000, interval: 250 }).toEqual([]);
      for (const id of [run_id, child_id])
        await expect(admin.call('council.list_events', { run_id: id })).rejects.toMatchObject(erased);
      await expect(admin.call('approval.get', { approval_id })).rejects.toMatchObject(erased);
      await expect(admin.call('council.start_run', start)).rejects.toMatchObject(erased);
      await expectRefusal(admin.call('artifact.get', { artifact_id }), 'not_found');

      await expect.poll(listsAndTotals).toMatchObject({
        runs: [{ run_id: kept, status: 'completed' }],
        approvals: [],
        artifacts: [],
        total: { cost_usd: 0.5 },
      });
      const before = await listsAndTotals();
      if (synod.backing === 'embedded') await synod.killAll();
      expect(await synod.cli(['rebuild-views'])).toMatchObject({ code: 0 });
      await synod.restart();
      expect(await listsAndTotals()).toEqual(before);
      expect(await holdersOf(marker)).toEqual([]);
      const { entries } = await admin.call('audit.list', {});
      expect(entries.filter(({ action }) => action === 'council.erase_run')).toMatchObject([
        { target: run_id, actor: 'admin', outcome: 'ok' },
      ]);
    });

    test('retention is set and read with the CLI', async () => {
      const cli = cliOf(synod).run;
      expect(await cli(['retention', 'set'])).toMatchObject({ code: 2 });
      await cli(['retention', 'set', '--runs-days', '30', '--audit-days', '1']);
      await cli(['retention', 'set', '--team', 'legal', '--for-ever']);
      expect((await cli(['retention', 'show'])).stdout).toBe(
        '(organisation)\t30 days\tfor ever\tfor ever\t1 day\nlegal\tfor ever\tfor ever\tfor ever\t1 day\n',
      );
    });
  },
  { apart: ['projector'] },
);

describeOnBothBackings("a team's erasure", (synod) => {
  test('is for its own admin to ask for, and another team learns nothing of it', async () => {
    const [own, other] = [await synod.client('admin@a'), await synod.client('admin@b')];
    const run_id = await startRun(synod, oneStep, { team: 'a' });
    await own.call('council.cancel_run', { run_id });
    const told = (name) => other.call(name, { run_id }).catch((error) => error.toJSON());
    const absent = await told('council.erase_run');
    expect(absent).toMatchObject({ code: 'not_found' });

    await own.call('council.erase_run', { run_id });
    await expect(own.call('council.get_run', { run_id })).rejects.toMatchObject(erased);
    expect([await told('council.get_run'), await told('council.erase_run')]).toEqual([absent, absent]);
  });
});
