import {
  argumentReader,
  cancelRun,
  fireDeadline,
  getRun,
  heartbeatWork,
  keyOf,
  newKey,
  proposeLease,
  resolveVersion,
  startRun,
  tryEffect,
} from '@synod/contracts';
import { callMethod, callOperation, handleMethod, serve } from '@synod/eventing';
import { openTestEnvironment } from '@synod/eventing/testing';
import { expect, onTestFinished, test } from 'vitest';
import { startOrchestrator } from '../index.ts';

const org = 'acme';
const caller = { org, principal: 'ada', groups: [], roles: ['admin'] };
const LEASE_SEC = 10;
const HOUR_MS = 3_600_000;
const document = {
  key: 'one-step',
  roles: { agent: {} },
  policies: { budget: { max_duration_sec: 600, max_tokens: 100 } },
  nodes: { work: { type: 'agent_task', role: 'agent' }, done: { type: 'end' } },
  edges: [{ from: 'work', to: 'done' }],
};

/** An orchestrator, with the test in the parts of the other services. It counts the commits that are read. */
async function open() {
  const env = await openTestEnvironment();
  const read = { commits: 0 };
  const events = Object.create(env.events, {
    read: {
      async value(...args) {
        const commits = await env.events.read(...args);
        read.commits += commits.length;
        return commits;
      },
    },
  });
  const version = { harness_id: 'h', harness_key: document.key, version_id: 'v', version: 1, document };
  const services = await Promise.all([
    serve(env, 'gateway', []),
    serve(env, 'leases', []),
    serve(env, 'builder', [handleMethod(resolveVersion, async () => version)]),
    startOrchestrator({ ...env, events }),
  ]);
  for (const { stop } of services) onTestFinished(stop);
  const callOf = (operation) => ({ key: newKey(env.clock.now()), operation, caller });
  const call = (op, args) => callOperation(env.bus, op, args, callOf(op.name));

  async function leased(input = {}) {
    const { run_id } = await call(startRun, { ...argumentReader(startRun)({ harness_id: 'h' }), input });
    // A large input uses up the first commit.
    await callMethod(
      env.bus,
      tryEffect,
      { org, category: 'run', key: keyOf(run_id), effect_id: 'continue' },
      run_id,
    );
    const claimer = { principal: 'ada', agent_id: 'a', capabilities: [] };
    const proposal = { call: callOf('work.claim'), claimer, lease_sec: LEASE_SEC, run_id };
    const { lease_token, work_item_id: id } = await callMethod(env.bus, proposeLease, proposal, run_id);
    return {
      run_id,
      beat: (extra = {}) => call(heartbeatWork, { lease_token, ...extra }),
      isKept: async () =>
        (await callMethod(env.bus, fireDeadline, { org, run_id, id }, run_id)).due_at_ms !== null,
    };
  }

  async function pass(seconds) {
    for (let second = 0; second < seconds; second++) await env.clock.turn(1000);
  }
  return { env, read, call, leased, pass };
}

test.each([
  ['before', true],
  ['after', false],
])(
  'a lease granted %s the clock is set back an hour lasts while it is renewed, and no longer',
  async (_, isEarlier) => {
    const { env, call, leased, pass } = await open();
    const earlier = await leased();
    await earlier.beat({ progress: 'Begun.' });
    env.clock.jump(-HOUR_MS);
    const { run_id, beat, isKept } = isEarlier ? earlier : await leased();

    for (const progress of ['One.', 'Two.']) {
      await beat({ progress });
      await pass(LEASE_SEC - 1);
      expect(await isKept()).toBe(true);
      expect((await call(getRun, { run_id })).leases).toMatchObject([{ progress }]);
    }
    await pass(1);
    expect(await isKept()).toBe(false);
  },
);

test('a holder last heard of before the clock was set back gets one more lease period', async () => {
  const { env, leased, pass } = await open();
  const { isKept } = await leased();
  env.clock.jump(-HOUR_MS);
  expect(await isKept()).toBe(true);
  await pass(LEASE_SEC - 1);
  expect(await isKept()).toBe(true);
  await pass(1);
  expect(await isKept()).toBe(false);
});

test('after the clock is set forward, a holder gets one lease period to come back', async () => {
  const { env, leased, pass } = await open();
  const { isKept } = await leased();
  env.clock.jump(5 * 60_000);
  expect(await isKept()).toBe(true);
  await pass(LEASE_SEC);
  expect(await isKept()).toBe(false);
});

test('a run that is too large to stay in memory is not replayed for a heartbeat', async () => {
  const { read, call, leased, pass } = await open();
  const input = { text: 'x'.repeat(18_000_000) };
  const runs = [];
  for (let count = 0; count < 4; count++) runs.push(await leased(input));
  const [first, second] = runs;

  read.commits = 0;
  await pass(3);
  const answers = [];
  for (const { beat, isKept } of runs) answers.push([await beat({ usage: { tokens: 0 } }), await isKept()]);
  expect(read.commits).toBe(0);
  expect(answers).toEqual(runs.map(() => answers.at(-1)));
  expect(answers[0]).toMatchObject([{ budget_left: { duration_sec: 597, tokens: 100 } }, true]);

  expect(await first.beat({ usage: { tokens: 40 } })).toMatchObject({ budget_left: { tokens: 60 } });
  expect(await first.beat()).toMatchObject({ budget_left: { tokens: 60 } });
  await call(cancelRun, { run_id: second.run_id });
  await expect(second.beat()).rejects.toMatchObject({ code: 'lease.lost' });
});
