import {
  argumentReader,
  closeSession,
  deleteSession,
  getSessionStatus,
  keyOf,
  limits,
  newKey,
  promptSession,
  releaseSession,
  renewSession,
  reportSession,
  sessionIdOf,
  sessionMethods,
  snapshotSessions,
  tryEffect,
} from '@synod/contracts';
import { callMethod, callOperation, isErased, serve } from '@synod/eventing';
import { openTestEnvironment, storeCommit } from '@synod/eventing/testing';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { startOrchestrator } from '../index.ts';
import { jobTarget } from '../jobs.ts';
import { PICKUP_MS } from './rules/lifecycle.ts';
import { Sessions } from './sessions.ts';
import { CONFIRM_MS } from './wait.ts';

const org = 'acme';
const caller = { org, principal: 'ada', groups: [], roles: ['delegate', 'runner'] };
const reply = (id, text) => ({ id, type: 'reply', text });

/** An orchestrator, with the test in the parts of the caller, the lease manager and the runner. */
async function open() {
  const env = await openTestEnvironment();
  const service = await startOrchestrator(env);
  onTestFinished(() => service.stop());
  const callOf = (operation, key = newKey(env.clock.now())) => ({ key, operation, caller });
  const call = (op, args, key?) => callOperation(env.bus, op, argumentReader(op)(args), callOf(op.name, key));

  async function offered() {
    const key = newKey(env.clock.now());
    await storeCommit(env, { org, category: 'session', key, version: 1 }, [
      { type: 'SessionCreated', subagent: 'agent', project: null, cwd: '/work', runner: 'r' },
      {
        type: 'ConnectRequested',
        call_key: key,
        runner_id: 'r1',
        expires_at_ms: env.clock.now() + PICKUP_MS,
      },
    ]);
    const session = sessionIdOf(key);
    const sessions = new Sessions(env);
    await sessions.listings.writeAhead(org, await sessions.read(jobTarget('session', { org }, session)));
    return session;
  }

  async function lease(session, runner_id = 'r1') {
    const proposal = { call: callOf('runner.claim'), job_id: session, runner_id, runner: 'r', lease_sec: 20 };
    const { job } = await callMethod(env.bus, sessionMethods.propose, proposal, session);
    if (!job) return null;
    const { lease_token } = job;
    let reports = 0;
    const report = (news, number = ++reports) =>
      call(reportSession, { lease_token, number, news: { items: [], settled: [], ...news } });
    const orders = async () => (await call(renewSession, { lease_token, after: 0 })).orders;
    return { session, lease_token, plan: job.order, report, orders };
  }

  async function connected() {
    const held = await lease(await offered());
    await held.report({ native_id: 'n1' });
    return held;
  }

  const storedBlobs = (session) => env.blobs.startingWith({ org, id: session });

  const fire = (session) => callMethod(env.bus, sessionMethods.fire, { org, id: session }, session);

  const erase = (session) =>
    callMethod(
      env.bus,
      tryEffect,
      { org, category: 'session', key: keyOf(session), effect_id: 'erase' },
      session,
    );

  return { env, call, fire, erase, offered, lease, connected, storedBlobs };
}

test('only its own runner gets a session, one lease at a time', async () => {
  const { call, offered, lease } = await open();
  const session = await offered();
  expect(await lease(session, 'r2')).toBeNull();
  const first = await lease(session);
  expect(await lease(session)).toBeNull();
  await call(releaseSession, { lease_token: first.lease_token });
  expect(await lease(session)).not.toBeNull();
  await expect(first.report({ native_id: 'late' })).rejects.toMatchObject({ code: 'lease.lost' });
});

test('a session that no runner has taken closes at once, and is not handed out afterwards', async () => {
  const { call, offered, lease } = await open();
  const session = await offered();
  expect(await call(closeSession, { session })).toEqual({ closed: [session] });
  expect(await lease(session)).toBeNull();
});

test('a session that its runner does not take in time is closed, and is not handed out afterwards', async () => {
  const { env, call, fire, offered, lease } = await open();
  const gateway = await serve(env, 'gateway', []);
  onTestFinished(() => gateway.stop());
  const session = await offered();
  const due_at_ms = env.clock.now() + PICKUP_MS;
  // One leap of the clock would count as an outage, after which the runner gets its time anew.
  while (env.clock.now() < due_at_ms) {
    expect(await fire(session)).toEqual({ due_at_ms });
    env.clock.advance(1000);
  }
  expect(await fire(session)).toEqual({ due_at_ms: null });
  expect(await call(getSessionStatus, { session })).toMatchObject({
    state: 'CLOSED',
    close_reason: 'runner_lost',
    error: { code: 'runner.unavailable' },
  });
  expect(await lease(session)).toBeNull();
});

test('a close that the runner does not confirm takes its lease, and cancels the turn', async () => {
  const { env, call, connected } = await open();
  const { session, orders } = await connected();
  await call(promptSession, { session, text: 'Go.' });
  const closing = call(closeSession, { session });
  await expect.poll(orders).toMatchObject([{ kind: 'prompt' }, { kind: 'close' }]);
  const status = () => call(getSessionStatus, { session });
  await expect
    .poll(() => {
      env.clock.advance(CONFIRM_MS);
      return status();
    })
    .toMatchObject({ state: 'CLOSED', close_reason: 'requested', turn: { outcome: 'cancelled' } });
  expect(await closing).toEqual({ closed: [session] });
  await expect(orders()).rejects.toMatchObject({ code: 'lease.lost' });
});

test('a prompt is refused when it is too long, or the transcript is full', async () => {
  const { call, connected } = await open();
  const { session, report } = await connected();
  const expectPasses = (text, limit) =>
    expect(call(promptSession, { session, text })).rejects.toMatchObject({
      code: 'limit.exceeded',
      details: { limit },
    });
  await expectPasses('x'.repeat(limits.payload_bytes.max + 1), 'payload_bytes');
  for (let from = 0; from < limits.session_items.max; from += 1000)
    await report({ items: Array.from({ length: 1000 }, (_, at) => reply(`i${from + at}`, '')) });
  await expectPasses('Go.', 'session_items');
  expect((await call(getSessionStatus, { session })).state).toBe('IDLE');
});

test('a prompt or a report that is repeated has one effect', async () => {
  const { env, call, connected } = await open();
  const { session, report, orders } = await connected();
  const key = newKey(env.clock.now());
  for (const _ of [1, 2]) await call(promptSession, { session, text: 'Go.' }, key);
  const [order, ...others] = await orders();
  expect([order.text, others]).toEqual(['Go.', []]);

  const end = { settled: [{ order: order.number }], turn_end: { outcome: 'done', output: 'Gone.' } };
  await report(end, 2);
  await call(promptSession, { session, text: 'Again.' });
  await report(end, 2);
  expect((await call(getSessionStatus, { session })).state).toBe('RUNNING');
  await expect(report({}, 9)).rejects.toMatchObject({ code: 'state.conflict' });
});

test('a prompt that crosses an idle close goes to the next agent', async () => {
  const { call, connected, lease } = await open();
  const { session, report } = await connected();
  await call(promptSession, { session, text: 'Go.' });
  await report({ closed: { reason: 'idle' } });
  const next = await lease(session);
  expect(next.plan.earlier).toMatchObject({ native_id: 'n1' });
  expect(await next.orders()).toMatchObject([{ kind: 'prompt', text: 'Go.' }]);
});

test('of a growing reply, only the last form stays in the store', async () => {
  const { call, connected, storedBlobs } = await open();
  const { session, report } = await connected();
  for (const text of ['a', 'ab', 'abc']) await report({ items: [reply('one', text)] });
  expect(await storedBlobs(session)).toHaveLength(1);
  expect((await call(snapshotSessions, { session })).sessions[0].items).toEqual([reply('one', 'abc')]);
});

test('a delete removes what was said at once, and has the whole session erased later', async () => {
  const { env, call, erase, connected, storedBlobs } = await open();
  const { session, report } = await connected();
  await report({ items: [reply('one', 'Secret.')], closed: { reason: 'idle' } });
  expect(await call(deleteSession, { session })).toMatchObject({
    warning: expect.stringContaining('not connected'),
  });
  expect(await storedBlobs(session)).toEqual([]);

  env.clock.advance((await erase(session)).due_at_ms - env.clock.now());
  expect(await erase(session)).toEqual({ due_at_ms: null });
  await expect(call(getSessionStatus, { session })).rejects.toSatisfy(isErased);
});

test.each([
  ['left undone is begun', [], true],
  ['finished is not due again', [{ type: 'SessionErased' }], false],
])('an erasure that 0.1.0 %s', async (_, later, isSealed) => {
  const { env, call, erase, offered } = await open();
  const session = await offered();
  await storeCommit(env, { org, category: 'session', key: keyOf(session), version: 2 }, [
    { type: 'SessionClosed', reason: 'requested' },
    { type: 'SessionDeleted', call_key: 'k', native: 'unsupported', erase_again_at_ms: env.clock.now() },
    ...later,
  ]);
  expect(await erase(session)).toEqual({ due_at_ms: null });
  expect(await call(getSessionStatus, { session }).catch(isErased)).toBe(isSealed);
});

test('a reader who pages and passes since ends up with every transcript, whatever changes meanwhile', async () => {
  const { call, connected } = await open();
  const hosts = [await connected(), await connected()];
  const truth = new Map();
  const followers = [{}, { session: hosts[0].session }].map((scope) => ({
    scope,
    place: {},
    kept: new Map(),
  }));

  async function readPage(follower) {
    const answer = await call(snapshotSessions, { ...follower.scope, ...follower.place, limit: 2 });
    for (const { session, items } of answer.sessions)
      for (const { id, text } of items) follower.kept.set(`${session}/${id}`, text);
    follower.place = answer.next_cursor
      ? { ...follower.place, cursor: answer.next_cursor }
      : { since: answer.seq };
    return answer.sessions.some(({ items }) => items.length > 0);
  }

  const step = fc.record({
    host: fc.nat(1),
    ids: fc.uniqueArray(fc.nat(7), { maxLength: 4 }),
    reads: fc.boolean(),
  });
  // The clock stands still, so no order between the sessions can come from it.
  for (const [at, { host, ids, reads }] of fc.sample(step, { seed: 5, numRuns: 30 }).entries()) {
    const { session, report } = hosts[host];
    await report({ items: ids.map((id) => reply(`item${id}`, `form ${at}`)) });
    for (const id of ids) truth.set(`${session}/item${id}`, `form ${at}`);
    if (reads) await Promise.all(followers.map(readPage));
  }
  for (const follower of followers) {
    while (await readPage(follower));
    const expected = [...truth].filter(([name]) => name.startsWith(follower.scope.session ?? ''));
    expect(follower.kept).toEqual(new Map(expected));
  }
});
