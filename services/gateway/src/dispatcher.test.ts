import { once } from 'node:events';
import { cancelRun, claimWork, completeWork, getRun, releaseWork, unavailable } from '@synod/contracts';
import { handle, pingService, serve } from '@synod/eventing';
import { expect, test } from 'vitest';
import { deferred, MAX_WAIT_MS, openGateway, openRig } from './testing/rig.ts';

/** A gateway, and a peer on its bus that answers one operation and records what it was asked. */
async function gatewayBefore(op, answer = async () => ({})) {
  const rig = await openRig();
  const asked = [];
  const arrived = deferred();
  const route = handle(op, (input, call, signals) => {
    asked.push({ input, call });
    arrived.resolve(signals);
    return answer(input, signals);
  });
  await serve(rig.env, op.service, [route]);
  return { ...rig, ...(await openGateway(rig.env)), asked, arrived: arrived.promise };
}

async function waitForNothing({ wait_ms }, { gone }) {
  if (wait_ms) await once(gone, 'abort');
  return { claimed: false };
}

test('a wait above the cap is capped, inside claim_next too', async () => {
  const claims = await gatewayBefore(claimWork);
  await claims.admin.call(claimWork, { agent_id: 'a', wait_ms: 1e9 });
  await claims.admin.call(claimWork, { agent_id: 'a', wait_ms: 7 });
  expect(claims.asked.map(({ input }) => input.wait_ms)).toEqual([MAX_WAIT_MS, 7]);

  const completions = await gatewayBefore(completeWork);
  await completions.admin.call(completeWork, { lease_token: 't', claim_next: { wait_ms: 1e9 } });
  expect(completions.asked[0].input.claim_next.wait_ms).toBe(MAX_WAIT_MS);
});

test('each call has a key of its own, its caller, and a trace context only if that is valid', async () => {
  const { admin, asked } = await gatewayBefore(getRun);
  const traceparent = `00-${'a'.repeat(32)}-${'b'.repeat(16)}-01`;
  await admin.call(getRun, { run_id: 'r' }, { traceparent });
  await admin.call(getRun, { run_id: 'r' }, { traceparent: 'nonsense' });
  const [first, second] = asked.map(({ call }) => call);
  expect(first).toMatchObject({ operation: 'council.get_run', caller: { principal: 'admin' }, traceparent });
  expect(second).not.toHaveProperty('traceparent');
  expect(second.key).not.toBe(first.key);
});

test('a service learns that its caller has gone', async () => {
  const { admin, arrived } = await gatewayBefore(getRun, waitForNothing);
  const caller = new AbortController();
  const call = admin.call(getRun, { run_id: 'r', wait_ms: 30_000 }, { signal: caller.signal });
  const { gone } = await arrived;
  caller.abort();
  await Promise.all([once(gone, 'abort'), expect(call).rejects.toMatchObject({ name: 'AbortError' })]);
});

const granted = { claimed: true, lease_token: 'granted' };
test.each([
  ['a claim', claimWork, { agent_id: 'a' }, granted],
  ['a claim that waits', claimWork, { agent_id: 'a', wait_ms: 30_000 }, granted],
  ['a claim_next', completeWork, { lease_token: 't', claim_next: {} }, { next: granted }],
  [
    'a claim_next that waits',
    completeWork,
    { lease_token: 't', claim_next: { wait_ms: 30_000 } },
    { next: granted },
  ],
])(
  'an item that is on its way to %s is given back when the caller has gone',
  async (_, op, input, answer) => {
    const { env } = await openRig();
    const { admin, server } = await openGateway(env);
    const [arrived, closed, released] = [deferred(), deferred(), deferred()];
    server.once('connection', (socket) => socket.once('close', closed.resolve));
    const routes = [
      handle(op, async () => {
        arrived.resolve();
        await closed.promise;
        return answer;
      }),
      handle(releaseWork, async (release) => released.resolve(release) ?? {}),
    ];
    for (const service of ['leases', 'orchestrator']) await serve(env, service, routes);

    const caller = new AbortController();
    const call = admin.call(op, input, { signal: caller.signal });
    await arrived.promise;
    caller.abort();
    await expect(call).rejects.toMatchObject({ name: 'AbortError' });
    expect(await released.promise).toEqual({ lease_token: 'granted' });
  },
);

test('a read is tried twice within its wait, and a write once', async () => {
  const reads = await gatewayBefore(getRun, async () => {
    reads.advance(400);
    throw unavailable('Away.');
  });
  await expect(reads.admin.call(getRun, { run_id: 'r', wait_ms: 1000 })).rejects.toThrow('Away.');
  expect(reads.asked.map(({ input }) => input.wait_ms)).toEqual([1000, 600]);

  const writes = await gatewayBefore(cancelRun, () => Promise.reject(unavailable('Away.')));
  await expect(writes.admin.call(cancelRun, { run_id: 'r' })).rejects.toThrow('Away.');
  expect(writes.asked).toHaveLength(1);
});

test('a stop gives a long poll its ordinary answer at once', async () => {
  const { admin, arrived, stop } = await gatewayBefore(claimWork, waitForNothing);
  const call = admin.call(claimWork, { agent_id: 'a', wait_ms: MAX_WAIT_MS });
  await arrived;
  await stop();
  expect(await call).toEqual({ claimed: false });
});

test('a stop finishes the calls in hand and refuses new ones', async () => {
  const answer = deferred();
  const { admin, arrived, stop } = await gatewayBefore(cancelRun, () => answer.promise);
  const call = admin.call(cancelRun, { run_id: 'r' });
  await arrived;
  const order = [];
  const stopped = stop().then(() => order.push('stopped'));
  await expect(admin.call(cancelRun, { run_id: 'r' })).rejects.toMatchObject({ code: 'unavailable' });
  order.push('answered');
  answer.resolve({ status: 'cancelled' });
  await stopped;
  expect([await call, order]).toEqual([{ status: 'cancelled' }, ['answered', 'stopped']]);
});

test("a bug of the gateway's is logged once and masked", async () => {
  const { env } = await openRig();
  const logged = [];
  const clock = { ...env.clock, now: () => expect.fail('secret') };
  const { admin } = await openGateway({
    ...env,
    clock,
    log: { error: ({ err }) => logged.push(err.message) },
  });
  const refusal = await admin.call(getRun, { run_id: 'r' }).catch((error) => error.toJSON());
  expect([refusal.code, logged]).toEqual(['internal', ['secret']]);
  expect(JSON.stringify(refusal)).not.toContain('secret');
});

test('calls are counted by operation and result, never by a name that a caller made up', async () => {
  const { admin, env } = await gatewayBefore(getRun);
  await admin.call('council_get_run', { run_id: 'r' });
  await Promise.allSettled([admin.call('council.get_run'), admin.call('made.up')]);
  const lines = (await env.metrics.render()).split('\n').filter((line) => line.startsWith('synod_calls'));
  expect(lines.sort()).toEqual([
    'synod_calls_total{operation="council.get_run",result="input.invalid"} 1',
    'synod_calls_total{operation="council.get_run",result="ok"} 1',
    'synod_calls_total{operation="unknown",result="not_found"} 1',
  ]);
});

test('the gateway answers pings until it stops', async () => {
  const { env, stop } = await gatewayBefore(getRun);
  await pingService(env.bus, 'gateway', 5000);
  await stop();
  await expect(pingService(env.bus, 'gateway', 5000)).rejects.toMatchObject({ code: 'unavailable' });
});
