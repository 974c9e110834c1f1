import { hasEnded } from '@synod/contracts';
import { afterEach, beforeAll, expect, test } from 'vitest';
import { SlowProxy } from '../console/support/proxy.ts';
import { describeOnBothBackings, expectRefusal } from '../support/index.ts';
import { chain, claimFrom, historyOf, listAll, settled, startRun, task, workOn } from './steps/runs.ts';
import { SHORT_SEC } from './steps/tasks.ts';

describeOnBothBackings('work', (synod) => {
  let worker = synod.admin;
  beforeAll(async () => {
    worker = await synod.client('worker');
  });

  // Claims that name no run would take what an earlier test left open, or leased and about to expire.
  const started = [];
  async function start(document, args = {}) {
    const run_id = await startRun(synod, document, args);
    started.push(run_id);
    return run_id;
  }
  afterEach(async () => {
    for (const run_id of started.splice(0)) {
      if (!hasEnded((await getRun(run_id)).status)) await synod.admin.call('council.cancel_run', { run_id });
    }
  });

  const getRun = (run_id) => synod.admin.call('council.get_run', { run_id });

  /** A run of its own role, whose one item is leased until `release`. */
  async function leasedRun(role) {
    const probe = await start(chain({ a: { ...task, role } }, { roles: { [role]: {} } }));
    const { lease_token } = await claimFrom(worker, probe);
    return { probe, release: () => worker.call('work.release', { lease_token }) };
  }

  test('claims go by priority, then oldest first, and the list agrees', async () => {
    const document = chain({ a: task });
    const runIds = [];
    for (const priority of [0, -1, 5, 0]) runIds.push(await start(document, { priority }));
    const expected = [2, 0, 3, 1].map((index) => runIds[index]);
    await expect
      .poll(async () =>
        (await listAll(worker, 'work.list_available', 'items', { limit: 3 })).map(({ run_id }) => run_id),
      )
      .toEqual(expected);
    for (const run_id of expected) expect((await workOn(worker, undefined)).run_id).toBe(run_id);
    expect(await worker.call('work.claim', { agent_id: 'a' })).toMatchObject({
      claimed: false,
      reason: 'no_work',
    });
  });

  test("with 5,000 items of one run waiting, a new run's item is among the next three claims", async () => {
    const each = { type: 'parallel_group', role: 'worker', config: { for_each: 'input.items' } };
    const big = await start(chain({ each }), { input: { items: Array(5000).fill(0) } });
    let claim = await claimFrom(worker, undefined);
    const small = await start(chain({ a: task }));
    const listed = async () =>
      (await worker.call('work.list_available', { limit: 3 })).items.map(({ run_id }) => run_id);
    await expect.poll(listed).toEqual([big, small, big]);
    for (const run_id of [big, small, big]) {
      claim = (await worker.call('work.complete', { lease_token: claim.lease_token, claim_next: {} })).next;
      expect(claim.run_id).toBe(run_id);
    }
  });

  test('a claim, its claim_next and a list can keep to one harness', async () => {
    const [other, wanted] = [chain({ a: task, b: task }), chain({ a: task })];
    const otherRun = await start(other);
    const run_id = await start(wanted);
    const harness = wanted.key;
    const own = { run_id, harness_key: harness };
    await expect.poll(() => worker.call('work.list_available', { harness })).toMatchObject({ items: [own] });
    expect(await claimFrom(worker, undefined, { harness })).toMatchObject(own);
    const { lease_token } = await claimFrom(worker, otherRun);
    const { next } = await worker.call('work.complete', { lease_token, claim_next: { harness } });
    expect(next).toEqual({ claimed: false, reason: 'no_work', next_action: expect.any(String) });
    expect((await worker.call('work.list_available', { run_id: otherRun, harness })).items).toEqual([]);
  });

  test('a name that nothing has is pointed out, and only a near one is suggested', async () => {
    const roles = { proofreader: {} };
    const document = chain({ a: { ...task, role: 'proofreader' } }, { key: 'proofing', roles });
    const { version_id } = await synod.publish(document);
    const warningOf = async (args) => (await worker.call('work.claim', { agent_id: 'a', ...args })).warning;
    await expect
      .poll(() => warningOf({ role: 'profreader' }))
      .toBe('No harness has the role "profreader". Did you mean "proofreader"?');
    expect(await warningOf({ role: 'astronaut' })).toBe('No harness has the role "astronaut".');
    expect(await warningOf({ role: 'proofreader', harness: 'proofing' })).toBeUndefined();
    expect((await worker.call('work.list_available', { harness: 'profing' })).warning).toBe(
      'No harness has the key "profing". Did you mean "proofing"?',
    );
    const answer = await synod.admin.call('council.start_run', {
      version_id,
      workspace: { project: 'shpo' },
    });
    started.push(answer.run_id);
    expect(answer.warning).toBe('No connected runner has the project "shpo".');
  });

  test('a repeated claim gets the same item under a new token, and uses no attempt', async () => {
    const request = { agent_id: 'ada', idempotency_key: 'repeated' };
    expect(await worker.call('work.claim', request)).toMatchObject({ claimed: false });
    await start(chain({ a: task }));
    await start(chain({ a: task }));
    const first = await claimFrom(worker, undefined, request);
    const again = await worker.call('work.claim', request);
    expect(again).toMatchObject({ work_item_id: first.work_item_id, attempt: 1, context: first.context });
    await expectRefusal(worker.call('work.heartbeat', { lease_token: first.lease_token }), 'lease.lost');
    await expectRefusal(worker.call('work.claim', { ...request, agent_id: 'bob' }), 'idempotency.conflict');

    const completion = { lease_token: again.lease_token, claim_next: { idempotency_key: 'next' } };
    const { next } = await worker.call('work.complete', {
      ...completion,
      claim_next: { ...completion.claim_next, wait_ms: 30_000 },
    });
    expect((await worker.call('work.complete', completion)).next).toMatchObject({
      work_item_id: next.work_item_id,
    });
    await expectRefusal(worker.call('work.claim', request), 'idempotency.conflict');
  });

  test('claims that race with one key hold one lease, and claim anew once it is given back', async () => {
    const each = { type: 'parallel_group', role: 'worker', config: { for_each: '[1, 2, 3]' } };
    const run_id = await start(chain({ each }));
    const request = { agent_id: 'ada', run_id, idempotency_key: 'raced' };
    const claims = await Promise.all([1, 2, 3, 4].map(() => worker.call('work.claim', request)));
    const { work_item_id, lease_token } = await worker.call('work.claim', request);
    expect(claims).toMatchObject(Array(4).fill({ work_item_id }));
    expect((await getRun(run_id)).leases).toMatchObject([{ work_item_id }]);
    await worker.call('work.release', { lease_token });
    expect(await worker.call('work.claim', request)).toMatchObject({ work_item_id, attempt: 1 });
  });

  test("a runner whose claim's answer is lost does the item, in its first attempt", async () => {
    const through = await SlowProxy.before(synod);
    through.loseAnswer('runner.claim_work');
    const roles = { worker: { executor: { agent: 'echo' } } };
    const run_id = await start(chain({ a: task }, { roles, policies: { retry: { max_attempts: 1 } } }));
    const executors = { echo: { command: [process.execPath, '-p', '"Done."'] } };
    const runner = await synod.runner({ config: { executors }, variables: { SYNOD_URL: through.url } });
    expect(await settled(synod, run_id)).toMatchObject({ status: 'completed' });
    await runner.remove();
    expect((await historyOf(synod, run_id)).map(({ type }) => type)).toContain('LeaseReissued');
  });

  test("a root's children have one turn between them", async () => {
    const { key: harness } = await synod.publish(chain({ a: task }));
    const root = await start(
      chain({ each: { type: 'child_run', config: { harness, for_each: '[1, 2, 3, 4]' } } }),
    );
    const listed = async () =>
      (await worker.call('work.list_available', {})).items.map(({ run_id }) => run_id);
    await expect.poll(listed).toHaveLength(4);
    const other = await start(chain({ a: task }));
    await expect.poll(async () => (await listed()).indexOf(other)).toBe(1);
    for (let left = 5; left > 0; left--) await workOn(worker, undefined);
    expect(await settled(synod, root)).toMatchObject({ status: 'completed' });
  });

  test('a waiting claimer is woken by work that comes back', async () => {
    const { probe, release } = await leasedRun('sleeper');
    const waiting = claimFrom(worker, undefined, { role: 'sleeper' });
    await release();
    expect((await waiting).run_id).toBe(probe);
  });

  test('a wait on one run returns when that run ends', async () => {
    const run_id = await start(chain({ a: task }));
    const { lease_token } = await claimFrom(worker, run_id);
    const waiting = worker.call('work.claim', { agent_id: 'late', run_id, wait_ms: 50_000 });
    await worker.call('work.complete', { lease_token });
    expect(await waiting).toMatchObject({ claimed: false, reason: 'run_ended' });
  });

  test('a claimer that has gone costs the item no attempt', async () => {
    const { probe, release } = await leasedRun('leaver');
    const gone = new AbortController();
    const waiting = worker.call(
      'work.claim',
      { agent_id: 'gone', role: 'leaver', wait_ms: 50_000 },
      { signal: gone.signal },
    );
    await getRun(probe);
    gone.abort();
    await expect(waiting).rejects.toThrow();
    await getRun(probe);
    await release();
    expect(await claimFrom(worker, probe)).toMatchObject({ attempt: 1 });
  });

  test('a named item that is held is taken', async () => {
    const run_id = await start(chain({ a: task }));
    const [{ work_item_id }] = (await worker.call('work.list_available', { run_id })).items;
    expect(await worker.call('work.claim', { agent_id: 'first', work_item_id })).toMatchObject({
      claimed: true,
      work_item_id,
    });
    await expectRefusal(worker.call('work.claim', { agent_id: 'second', work_item_id }), 'work.taken');
    await expectRefusal(
      worker.call('work.claim', { agent_id: 'second', work_item_id: `${work_item_id}9` }),
      'not_found',
    );
  });

  test('a silent lease expires by itself, and its late holder changes nothing', async () => {
    const run_id = await start(chain({ a: task }));
    const slow = await claimFrom(worker, run_id, { lease_sec: 1 });
    const next = await claimFrom(worker, run_id);
    expect(next).toMatchObject({ attempt: 2, context: { previous_attempt: { reason: 'expired' } } });
    const refusal = await expectRefusal(
      worker.call('work.complete', { lease_token: slow.lease_token }),
      'lease.lost',
    );
    expect(refusal.details).toEqual({ reason: 'expired' });
    await worker.call('work.complete', { lease_token: next.lease_token, output: { by: 'next' } });
    expect((await getRun(run_id)).output).toEqual({ by: 'next' });
  });

  test('heartbeats keep a lease past the expiry of a silent one, and are not events', async () => {
    const [beating, silent] = [await start(chain({ a: task })), await start(chain({ a: task }))];
    const { lease_token } = await claimFrom(worker, beating, { lease_sec: SHORT_SEC });
    await claimFrom(worker, silent, { lease_sec: SHORT_SEC + 1 });
    const events = await historyOf(synod, beating);
    await expect
      .poll(
        async () => {
          await worker.call('work.heartbeat', { lease_token, progress: 'Halfway.' });
          return (await getRun(silent)).status;
        },
        { interval: 300 },
      )
      .toBe('waiting_for_agent');
    await worker.call('work.get_context', { lease_token });
    expect(await getRun(beating)).toMatchObject({ status: 'running', leases: [{ progress: 'Halfway.' }] });
    expect(await historyOf(synod, beating)).toEqual(events);
    expect(JSON.stringify(events)).not.toMatch(/lease_[0-9a-f]{24}|token_hash/);
  });

  test('a failed attempt comes back after its back-off, and its usage counts', async () => {
    const run_id = await start(chain({ a: task }, { policies: { retry: { backoff_sec: 1 } } }));
    const first = await claimFrom(worker, run_id);
    const failed = await worker.call('work.fail', {
      lease_token: first.lease_token,
      error: 'Flaky.',
      usage: { cost_usd: 0.1 },
    });
    expect(failed.will_retry).toBe(true);
    const { lease_token } = await claimFrom(worker, undefined);
    await worker.call('work.complete', { lease_token, usage: { cost_usd: 0.2 } });
    expect(await getRun(run_id)).toMatchObject({ status: 'completed', usage: { cost_usd: 0.3 } });
  });

  test('claim_next hands over the next step, and a repeat serves it anew', async () => {
    const run_id = await start(chain({ a: task, b: task }));
    const { lease_token } = await claimFrom(worker, run_id);
    const completion = { lease_token, output: { n: 1 }, claim_next: {} };
    const first = await worker.call('work.complete', completion);
    expect(first.next).toMatchObject({
      claimed: true,
      node: 'b',
      context: { predecessors: { a: { n: 1 } } },
    });
    expect(await worker.call('work.complete', completion)).toEqual({
      ...first,
      next: expect.objectContaining({ claimed: false }),
    });
  });

  test('claim_next takes older work before the step that its completion opens', async () => {
    const { lease_token } = await claimFrom(worker, await start(chain({ a: task, b: task })));
    const older = await start(chain({ a: task }));
    await expect
      .poll(() => worker.call('work.list_available', {}))
      .toMatchObject({ items: [{ run_id: older }] });
    const { next } = await worker.call('work.complete', { lease_token, claim_next: {} });
    expect(next).toMatchObject({ claimed: true, run_id: older });
  });

  test.each([{ role: 'other' }, { capabilities: [] }])(
    'claim_next with %o leaves the next step to an agent that suits it',
    async (claim_next) => {
      const roles = { worker: { capabilities: ['rust'] } };
      const run_id = await start(chain({ a: task, b: task }, { roles }));
      const { lease_token } = await claimFrom(worker, run_id, { capabilities: ['rust'] });
      expect(await worker.call('work.complete', { lease_token, claim_next })).toMatchObject({
        run_status: 'waiting_for_agent',
        next: { claimed: false },
      });
    },
  );

  test('200 agents that race for 2,000 items produce exactly one result each', {
    timeout: 300_000,
  }, async () => {
    const each = { type: 'parallel_group', role: 'worker', config: { for_each: 'input.items' } };
    const items = Array.from({ length: 2000 }, (_element, index) => index);
    const run_id = await start(chain({ each }), { input: { items } });
    const acknowledged = [];
    await Promise.all(
      Array.from({ length: 200 }, async (_element, number) => {
        // Half of them name the run, so both ways of matching race each other.
        const request = { agent_id: `agent-${number}`, run_id: number % 2 ? run_id : undefined };
        for (let claim = await worker.call('work.claim', request); claim.claimed; ) {
          const output = { item: claim.context.item, by: number };
          claim = (
            await worker.call('work.complete', {
              lease_token: claim.lease_token,
              output,
              claim_next: request,
            })
          ).next;
          acknowledged.push(output);
        }
      }),
    );
    expect(acknowledged).toHaveLength(2000);
    expect((await settled(synod, run_id)).output.results).toEqual(
      acknowledged.sort((a, b) => a.item - b.item),
    );
    const types = (await historyOf(synod, run_id)).map(({ type }) => type);
    expect(
      ['LeaseGranted', 'WorkItemCompleted'].map((type) => types.filter((each) => each === type).length),
    ).toEqual([2000, 2000]);
  });
});
