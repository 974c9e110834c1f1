import {
  deleteSubscription,
  getSubscription,
  listSubscriptions,
  putConnection,
  putSubscription,
  TEAMS_KEY,
} from '@synod/contracts';
import { storeCommit } from '@synod/eventing/testing';
import { expect, test } from 'vitest';
import { admin, openConnector } from '../testing/connector.ts';
import { startReceiver } from '../testing/receiver.ts';

const HOUR_MS = 3_600_000;
const adminOf = (team) => ({ ...admin, roles: [`admin@${team}`] });
const budget = { max_cost_usd: 10, period: 'day' };

/** A connector with the connection `hook`, whose receiver answers as `state` says. */
async function given({ connection = {}, ...settings } = {}) {
  const connector = await openConnector({ publicUrl: 'https://synod.example/' });
  const { env, call } = connector;
  const state = { status: 200, headers: {} };
  const { url, received } = await startReceiver((response) =>
    response.writeHead(state.status, state.headers).end(),
  );
  await call(putConnection, { key: 'hook', type: 'http', url, ...connection });
  const events = ['team.budget_warning', 'trigger.failed', 'run.started'];
  const subscribe = (more = {}, caller = admin) =>
    call(putSubscription, { key: 'all', connection: 'hook', events, ...settings, ...more }, caller);
  let version = 0;
  const warn = (team = 'red') =>
    storeCommit(env, { org: admin.org, category: 'team', key: TEAMS_KEY, version: ++version }, [
      { type: 'BudgetWarned', team, budget, percent: 80, spent_usd: 8 },
    ]);
  /** Moves the clock until the deliveries are as expected. */
  const until = (expected, stepMs = 500, key = 'all') =>
    expect
      .poll(
        async () => {
          env.clock.advance(stepMs);
          return (await call(getSubscription, { key })).deliveries;
        },
        { interval: 2 },
      )
      .toMatchObject(expected);
  const bodies = () => received.map(({ body }) => JSON.parse(body));
  return { ...connector, state, received, bodies, subscribe, warn, until };
}

test('a subscription is not sent the past, nor what its filter or its team leaves out', async () => {
  const { env, subscribe, warn, until, bodies } = await given();
  await warn('red');
  env.clock.jump(1);
  await subscribe({ filter: 'event.data.team != "blue"' });
  for (const team of ['blue', 'green']) await warn(team);
  await until([{ about: 'green', status: 'delivered', attempts: 1, response_status: 200, error: null }]);
  const data = {
    org: 'acme',
    team: 'green',
    percent: 80,
    spent_usd: 8,
    ...budget,
    url: 'https://synod.example/usage',
  };
  expect(bodies()).toEqual([{ type: 'team.budget_warning', timestamp: '2030-01-01T00:00:00.001Z', data }]);

  await subscribe({ team: 'red' });
  for (const team of ['blue', 'red']) await warn(team);
  await until([{ about: 'red', status: 'delivered' }]);
});

test('a failed trigger is announced, and a firing that started a run is not', async () => {
  const { env, subscribe, until, bodies } = await given();
  await subscribe();
  for (const outcome of ['started', 'failed']) {
    const fired = {
      type: 'TriggerFired',
      trigger: outcome,
      harness_key: 'incident',
      source: 'webhook',
      outcome,
    };
    const head = { org: admin.org, category: 'firing', key: outcome, version: 1 };
    await storeCommit(env, head, [{ ...fired, code: 'expression.failed', reason: 'No such key.' }]);
  }
  await until([{ type: 'trigger.failed', about: 'failed', status: 'delivered' }]);
  expect(bodies()).toMatchObject([{ data: { error_code: 'expression.failed', reason: 'No such key.' } }]);
});

test("a run's events arrive in order, an escalation with its gate's message, and a failure without its text", async () => {
  const { env, subscribe, until, bodies } = await given();
  await subscribe({ events: ['approval.escalated', 'run.failed', 'run.cancelled'] });
  const gate = { approval_id: 'approval_1', message: 'Ship?', approvers: ['ada'], expires_at_ms: null };
  const events = [
    { type: 'RunCreated', harness_key: 'release', trace_id: '1'.repeat(32) },
    { type: 'ApprovalRequested', ...gate },
    { type: 'ApprovalEscalated', approval_id: gate.approval_id, approvers: ['ada', 'bob'] },
    { type: 'RunFailed', error: { code: 'expression.failed', message: 'It quotes an input.' } },
    { type: 'RunCancelled', reason: 'It quotes a person.' },
  ];
  for (const [at, event] of events.entries())
    await storeCommit(env, { org: admin.org, category: 'run', key: 'b'.repeat(24), version: at + 1 }, [
      event,
    ]);
  await until(Array(3).fill({ status: 'delivered' }));
  expect(bodies()).toMatchObject([
    { type: 'approval.escalated', data: { message: 'Ship?', approvers: ['ada', 'bob'] } },
    { type: 'run.failed', data: { harness_key: 'release', error_code: 'expression.failed' } },
    { type: 'run.cancelled', data: { url: `https://synod.example/runs/run_${'b'.repeat(24)}` } },
  ]);
  expect(JSON.stringify(bodies())).not.toContain('It quotes');
  // A filter may read whatever is sent.
  for (const { data } of bodies())
    await subscribe({
      filter: Object.keys(data)
        .map((field) => `has(event.data.${field})`)
        .join(' && '),
    });
});

test('a delivery keeps its webhook-id through its tries, and is given up after a day', async () => {
  const { env, call, state, subscribe, warn, until, received } = await given();
  await subscribe();
  state.status = 500;
  await warn();
  await until([
    { status: 'pending', attempts: expect.toSatisfy((count) => count >= 3), response_status: 500 },
  ]);
  env.clock.jump(23 * HOUR_MS);
  const before = received.length;
  await until([{ status: 'pending', attempts: expect.toSatisfy((count) => count > before) }]);
  env.clock.jump(HOUR_MS);
  await until([{ status: 'failed', error: { message: expect.stringMatching(/after a day.*status 500/) } }]);
  expect(new Set(received.map(({ headers }) => headers['webhook-id'])).size).toBe(1);
  expect((await call(listSubscriptions, {})).subscriptions).toMatchObject([{ pending: 0, failed: 1 }]);
});

test('Retry-After holds back every delivery of the subscription', async () => {
  const { env, state, subscribe, warn, until } = await given();
  await subscribe();
  Object.assign(state, { status: 429, headers: { 'retry-after': '600' } });
  await warn();
  await until([{ attempts: 1 }]);
  const notBefore = (at) => Date.parse(at) >= Date.UTC(2030, 0, 1) + 600_000;
  state.status = 200;
  await warn();
  expect(notBefore(new Date(env.clock.now()).toISOString())).toBe(false);
  const late = { status: 'delivered', last_attempt_at: expect.toSatisfy(notBefore) };
  await until([late, late], 10_000);
});

test.each([
  [
    { filter: 'event.data.title == "x"' },
    { status: 'failed', attempts: 0, error: { code: 'expression.failed' } },
  ],
  [{ signing_secret: 'unset' }, { status: 'pending', error: { code: 'secret.missing' } }],
])('with %j nothing is sent, and the delivery says why', async (settings, delivery) => {
  const { subscribe, warn, until, received } = await given(settings);
  await subscribe();
  await warn();
  await until([delivery]);
  expect(received).toEqual([]);
});

test('an event whose run is erased before it is delivered is dropped', async () => {
  const { env, state, subscribe, until } = await given();
  await subscribe();
  state.status = 503;
  const stream = { org: admin.org, category: 'run', key: 'a'.repeat(24) };
  const created = { type: 'RunCreated', harness_key: 'incident', title: 'Marker', trace_id: '1'.repeat(32) };
  await storeCommit(env, { ...stream, version: 1 }, [created, { type: 'RunStarted' }]);
  await until([{ type: 'run.started', response_status: 503 }]);
  const tombstone = { erased_at_ms: env.clock.now(), last_version: 1 };
  await env.events.purge(stream, tombstone);
  await until([{ status: 'failed', error: { code: 'not_found' } }]);
});

test.each([
  [{ connection: 'nowhere' }, 'not_found'],
  [{ filter: 'event.data.' }, 'input.invalid'],
  [{ filter: 'event.data.harnes_key == "a"' }, 'input.invalid'],
  [{ filter: 'input.id == 1' }, 'input.invalid'],
  [{ connection: 'chat', signing_secret: 'key' }, 'input.invalid'],
  [{ connection: 'forge' }, 'connection.forbidden'],
  [{ connection: 'reds' }, 'not_found'],
  [{ connection: 'reds', team: 'blue' }, 'not_found'],
])('%j is refused with %s', async (settings, code) => {
  const { call, subscribe } = await given();
  const url = 'http://127.0.0.1';
  await call(putConnection, { key: 'chat', type: 'slack', secret: 'address' });
  await call(putConnection, { key: 'forge', type: 'gitea', url });
  await call(putConnection, { key: 'reds', type: 'http', url, team: 'red' });
  await expect(subscribe(settings)).rejects.toMatchObject({ code });
});

test("a team's admin has only that team's subscriptions", async () => {
  const { call, subscribe } = await given();
  expect(await subscribe({}, adminOf('red'))).toMatchObject({ team: 'red' });
  const blue = adminOf('blue');
  expect((await call(listSubscriptions, {}, blue)).subscriptions).toEqual([]);
  for (const op of [getSubscription, deleteSubscription])
    await expect(call(op, { key: 'all' }, blue)).rejects.toMatchObject({ code: 'not_found' });
  await expect(subscribe({}, blue)).rejects.toMatchObject({ code: 'state.conflict' });
  await expect(subscribe({ key: 'other', team: 'red' }, blue)).rejects.toMatchObject({
    code: 'auth.forbidden',
  });
});
