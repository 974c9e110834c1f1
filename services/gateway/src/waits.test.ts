import { once } from 'node:events';
import { createToken, promptSession, revokeToken, runSubagent, unavailable } from '@synod/contracts';
import { handle, serve } from '@synod/eventing';
import { openTestEnvironment } from '@synod/eventing/testing';
import { expect, test } from 'vitest';
import { ADMIN_TOKEN, deferred, openGateway } from './testing/rig.ts';

const HOUR_MS = 3_600_000;
const task = { prompt: 'Look.', wait_for_result: true };
const slowTask = { ...task, timeout_sec: 300 };

async function gatewayBefore(op, answer, maxWaitMs = HOUR_MS) {
  const env = await openTestEnvironment();
  const arrived = deferred();
  const route = handle(op, async (input, _call, signals) => {
    arrived.resolve();
    return answer(input, signals);
  });
  await serve(env, op.service, [route]);
  const gateway = await openGateway(env, { maxWaitMs });

  /** Resolves when the headers have come, which is after 50 seconds. */
  async function held(path, body, token = ADMIN_TOKEN) {
    const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
    const response = fetch(`${gateway.url}${path}`, { method: 'POST', headers, body: JSON.stringify(body) });
    await arrived.promise;
    env.clock.advance(50_000);
    return response;
  }
  return { ...gateway, env, held };
}

test.each([
  [runSubagent, task, HOUR_MS, 50_000],
  [runSubagent, slowTask, HOUR_MS, 300_000],
  [runSubagent, { ...task, timeout_sec: 1e308 }, HOUR_MS, HOUR_MS],
  [runSubagent, task, 1000, 1000],
  [runSubagent, slowTask, 1000, 1000],
  [promptSession, { session: 's', text: 'Hello.' }, HOUR_MS, 50_000],
  [promptSession, { session: 's', text: 'Hello.', wait_ms: 600_000 }, HOUR_MS, 600_000],
])('a wait is what was asked, or else 50 seconds, within the cap (%#)', async (op, args, cap, wait_ms) => {
  const { admin } = await gatewayBefore(op, (input) => input, cap);
  expect(await admin.call(op, args)).toMatchObject({ wait_ms });
});

test.each([
  ['/v1/run_subagent', slowTask],
  [
    '/mcp',
    { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'run_subagent', arguments: slowTask } },
  ],
])('a long wait at %s is held with blanks, and its answer is still JSON', async (path, body) => {
  const answer = deferred();
  const { env, held } = await gatewayBefore(runSubagent, () => answer.promise);
  const response = await held(path, body);
  env.clock.advance(30_000);
  answer.resolve({ status: 'COMPLETED' });
  const text = await response.text();
  expect(text).toMatch(/^ {3}\{/);
  const parsed = JSON.parse(text);
  expect(parsed.result?.structuredContent ?? parsed).toEqual({ status: 'COMPLETED' });
});

test('a refusal that comes after the status cannot be read as a result', async () => {
  const answer = deferred();
  const { held } = await gatewayBefore(runSubagent, () => answer.promise);
  const response = await held('/v1/run_subagent', slowTask);
  answer.resolve(Promise.reject(unavailable('Away.')));
  await expect(response.json()).rejects.toThrow('terminated');
});

test('a long wait ends with its ordinary answer once its token is revoked', async () => {
  const { env, admin, held } = await gatewayBefore(runSubagent, async ({ wait_ms }, signals) => {
    if (wait_ms) await once(signals.interrupted(), 'abort');
    return { timed_out: true };
  });
  const { token, token_id } = await admin.call(createToken, { name: 'ada', roles: ['delegate'] });
  const response = await held('/v1/run_subagent', slowTask, token);
  await admin.call(revokeToken, { token_id });
  env.clock.advance(15_000);
  expect(await response.json()).toEqual({ timed_out: true });
});
