import {
  argumentReader,
  cancelRun,
  deleteTrigger,
  findWebhook,
  fireTrigger,
  fireWebhook,
  getHarness,
  getRun,
  getTrigger,
  newKey,
  putTrigger,
  resolveVersion,
  tryEffect,
  unavailable,
} from '@synod/contracts';
import { callMethod, callOperation, handle, handleMethod, serve } from '@synod/eventing';
import { openTestEnvironment } from '@synod/eventing/testing';
import { expect, onTestFinished, test } from 'vitest';
import { startOrchestrator } from '../index.ts';

const HOUR_MS = 3_600_000;
const caller = { org: 'acme', principal: 'ada', groups: [], roles: ['operator'] };
const document = {
  key: 'report',
  nodes: { gate: { type: 'human_gate' }, done: { type: 'end' } },
  edges: [{ from: 'gate', to: 'done' }],
};
const version = { harness_id: 'h', harness_key: 'report', version_id: 'v', version: 1, document };

/** Two orchestrators on one store. The test times the effects, and asks about each twice, as two lease managers do. */
async function scheduled(schedule, from = '2030-01-01T00:00:30Z') {
  const env = await openTestEnvironment();
  const { bus, clock } = env;
  clock.jump(Date.parse(from) - clock.now());
  const due = new Map();
  const runs = [];
  const services = await Promise.all([
    serve(env, 'builder', [
      handleMethod(resolveVersion, async () => version),
      handle(getHarness, async () => ({ harness_id: 'h', key: 'report' })),
    ]),
    startOrchestrator(env),
    startOrchestrator(env),
  ]);
  for (const { stop } of services) onTestFinished(stop);
  for (const category of ['trigger', 'firing', 'run']) {
    bus.watch({ category }, ({ org, key, events }) => {
      for (const { type, effect_id, due_at_ms, title } of events) {
        if (type === 'EffectRequested') due.set({ org, category, key, effect_id }, due_at_ms);
        if (type === 'RunCreated') runs.push(title);
      }
    });
  }

  const call = (op, args) =>
    callOperation(bus, op, argumentReader(op)(args), {
      key: newKey(clock.now()),
      operation: op.name,
      caller,
    });
  const put = (more) =>
    call(putTrigger, {
      key: 'report',
      harness_id: 'report',
      title: '{{ event.scheduled_at }}',
      schedule,
      ...more,
    });

  /** Lets time pass with Synod up. */
  async function live(ms) {
    const untilMs = clock.now() + ms;
    for (;;) {
      const [effect, dueMs] = [...due].sort((a, b) => a[1] - b[1])[0] ?? [];
      if (!effect || dueMs > untilMs) break;
      due.delete(effect);
      clock.jump(Math.max(dueMs - clock.now(), 0) + 1);
      await Promise.all(['a', 'b', 'c', 'd'].map((affinity) => callMethod(bus, tryEffect, effect, affinity)));
    }
    clock.jump(Math.max(untilMs - clock.now(), 0));
  }

  await put();
  const firings = async () => (await call(getTrigger, { key: 'report' })).firings.toReversed();
  const story = async () =>
    (await firings()).map(({ outcome, scheduled_at, missed_until }) =>
      [outcome, scheduled_at.slice(11, 16), missed_until?.slice(11, 16)].filter(Boolean).join(' '),
    );
  return { env, clock, call, put, live, runs, due, firings, story };
}

// In each zone, the time is in the hour that the clocks skip or repeat. Lord Howe's move by half an hour.
const CHANGES = [
  ['America/New_York', '2030-03-10T07:00:00Z', '30 2 * * *'],
  ['America/New_York', '2030-11-03T06:00:00Z', '30 1 * * *'],
  ['Europe/Berlin', '2030-03-31T01:00:00Z', '30 2 * * *'],
  ['Europe/Berlin', '2030-10-27T01:00:00Z', '30 2 * * *'],
  ['Australia/Lord_Howe', '2030-10-05T15:30:00Z', '15 2 * * *'],
  ['Australia/Lord_Howe', '2030-04-06T15:00:00Z', '45 1 * * *'],
];

const before = (time, hours) => new Date(Date.parse(time) - hours * HOUR_MS - 1000).toISOString();

test.each(CHANGES)('a daily time in %s fires once on each day around %s', async (timezone, change, cron) => {
  const { live, runs } = await scheduled({ cron, timezone, overlap: 'allow' }, before(change, 36));
  await live(72 * HOUR_MS);
  const dayOf = (ms) => new Date(ms).toLocaleDateString('en-CA', { timeZone: timezone });
  const days = [-24, 0, 24].map((hours) => dayOf(Date.parse(change) + (hours + 6) * HOUR_MS));
  expect(runs.map((at) => dayOf(Date.parse(at)))).toEqual(days);
});

test.each(CHANGES)('a time for each half hour in %s misses none around %s', async (timezone, change) => {
  const { live, runs } = await scheduled(
    { cron: '*/30 * * * *', timezone, overlap: 'allow' },
    before(change, 1.5),
  );
  await live(3.25 * HOUR_MS);
  const halves = [-3, -2, -1, 0, 1, 2, 3];
  expect(runs).toEqual(
    halves.map((half) => new Date(Date.parse(change) + (half * HOUR_MS) / 2).toISOString()),
  );
});

test('after an outage the latest time fires, and the others are recorded as missed', async () => {
  const { clock, live, story, runs } = await scheduled({ cron: '0 * * * *', overlap: 'allow' });
  await live(HOUR_MS);
  clock.jump(4.5 * HOUR_MS);
  await live(HOUR_MS);
  expect(await story()).toEqual(['started 01:00', 'missed 02:00 04:00', 'started 05:00', 'started 06:00']);
  expect(runs).toHaveLength(3);
});

test('a time that is older than catch_up_sec is missed, and the schedule goes on', async () => {
  const { clock, live, story } = await scheduled({ cron: '0 * * * *', catch_up_sec: 60 });
  clock.jump(1.5 * HOUR_MS);
  await live(HOUR_MS);
  expect(await story()).toEqual(['missed 01:00 01:00', 'started 02:00']);
});

test("a time is skipped while the trigger's last run is live, also after its cron line has changed", async () => {
  const { call, put, live, story, firings } = await scheduled({ cron: '0 * * * *' });
  await live(2 * HOUR_MS);
  await put({ schedule: { cron: '30 * * * *' } });
  await live(HOUR_MS);
  const [{ run_id }, { reason }] = await firings();
  expect(reason).toContain(run_id);
  expect(await call(getRun, { run_id })).toMatchObject({ started_by: 'system:trigger:report' });
  await call(cancelRun, { run_id });
  await live(HOUR_MS);
  expect(await story()).toEqual(['started 01:00', 'skipped 02:00', 'skipped 02:30', 'started 03:30']);
});

test('a put that keeps the times loses none that is due', async () => {
  const { clock, put, live, story } = await scheduled({ cron: '0 * * * *' });
  clock.jump(HOUR_MS);
  await put({ title: 'Report' });
  await live(0);
  expect(await story()).toEqual(['started 01:00']);
});

test('a disabled schedule neither fires nor misses, and a deleted one leaves nothing due', async () => {
  const { call, put, live, story, due } = await scheduled({ cron: '0 * * * *', overlap: 'allow' });
  await put({ enabled: false });
  await put();
  await live(HOUR_MS);
  await put({ enabled: false });
  await live(2 * HOUR_MS);
  await put();
  await live(HOUR_MS);
  expect(await story()).toEqual(['started 01:00', 'started 04:00']);
  await call(deleteTrigger, { key: 'report' });
  await live(HOUR_MS);
  expect(due.size).toBe(0);
  await put();
  expect(await story()).toEqual([]);
});

test('an expression that fails is the reason of its firing, and the schedule goes on', async () => {
  const { put, live, firings } = await scheduled({ cron: '0 * * * *' });
  await put({ input: '{"n": event.scheduled_at + 1}' });
  await live(2 * HOUR_MS);
  const failed = {
    outcome: 'failed',
    code: 'expression.failed',
    run_id: null,
    reason: expect.stringMatching(/^input: /),
  };
  expect(await firings()).toMatchObject([failed, failed]);
});

/** A webhook's trigger. A store that takes no more commits after `left` of them is, to the store, a crash. */
async function interrupted(left) {
  const scene = await scheduled({ cron: '0 * * * *' });
  const { env, put } = scene;
  await put({ schedule: undefined, title: undefined, webhook: { verify: 'bearer', secret: 'hook' } });
  const append = env.events.appendInOrder.bind(env.events);
  env.events.appendInOrder = (commits) =>
    left-- > 0 ? append(commits) : Promise.reject(unavailable('Gone.'));
  const address = { org: caller.org, key: 'report' };
  const { trigger_id } = await callMethod(env.bus, findWebhook, address, 'a');
  const deliver = (delivery_id?) =>
    callMethod(
      env.bus,
      fireWebhook,
      { ...address, trigger_id, delivery_id, event: { body: {}, headers: {} } },
      'a',
    );
  /** Lets the firing go as far as it can, and then brings the store back. */
  async function during(firing) {
    const timer = setInterval(() => env.clock.advance(100), 1);
    await firing.catch(() => {}).finally(() => clearInterval(timer));
    left = Number.POSITIVE_INFINITY;
  }
  return { ...scene, deliver, during };
}

test.each([
  ['a delivery with an id', 'webhook', ({ deliver }) => deliver('d1')],
  ['a delivery without one', 'webhook', ({ deliver }) => deliver()],
  ['a call', 'manual', ({ call }) => call(fireTrigger, { key: 'report' })],
])('the firing of %s is recorded although only its run was stored', async (_what, source, fire) => {
  const scene = await interrupted(2);
  await scene.during(fire(scene));
  expect(await scene.firings()).toEqual([]);
  await scene.live(HOUR_MS);
  expect(await scene.firings()).toMatchObject([{ source, outcome: 'started', run_id: expect.any(String) }]);
  expect(scene.runs).toHaveLength(1);
});

test('a delivery that was cut off before its run is recorded as failed, and starts one when it comes again', async () => {
  const { deliver, during, live, firings, runs } = await interrupted(1);
  await during(deliver('d1'));
  await live(HOUR_MS);
  expect(await firings()).toMatchObject([{ outcome: 'failed', code: 'unavailable', delivery_id: 'd1' }]);
  await deliver('d1');
  await live(HOUR_MS);
  expect(await firings()).toMatchObject([{ outcome: 'started', delivery_id: 'd1' }]);
  expect(runs).toHaveLength(1);
});
