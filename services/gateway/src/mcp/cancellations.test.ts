import { claimWork } from '@synod/contracts';
import { handle, serve } from '@synod/eventing';
import { expect, test } from 'vitest';
import { ADMIN_TOKEN, openGateway, openRig } from '../testing/rig.ts';

const claim = (id) => ({
  ...{ jsonrpc: '2.0', id, method: 'tools/call' },
  params: { name: 'work_claim', arguments: { agent_id: 'a', wait_ms: 30_000 } },
});
const cancel = (requestId) => ({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId } });

/** Two gateways, and a service whose waits end only when their callers go. */
async function open() {
  const { env } = await openRig();
  const waits = [];
  const waiting = handle(claimWork, (_input, _call, { interrupted }) => {
    waits.push(interrupted());
    return new Promise((resolve) =>
      interrupted().addEventListener('abort', () => resolve({ claimed: false })),
    );
  });
  await serve(env, claimWork.service, [waiting]);
  const gateways = [await openGateway(env), await openGateway(env)];
  const post = (gateway, session, message, token = ADMIN_TOKEN) =>
    fetch(`${gateways[gateway].url}/mcp`, {
      method: 'POST',
      headers: { authorization: `Bearer ${token}`, 'mcp-session-id': session.repeat(32) },
      body: JSON.stringify(message),
    });
  return { post, waits, admin: gateways[0].admin };
}

test('a cancel ends only the call with its session, its principal and its id', async () => {
  const { post, waits, admin } = await open();
  const { token } = await admin.call('admin.create_token', { name: 'other', roles: ['worker'] });
  const answers = [];
  for (const message of [claim(1), [claim('batched')]]) {
    answers.push(post(0, 'a', message).then((response) => response.text()));
    await expect.poll(() => waits.length).toBe(answers.length);
  }

  await Promise.all([post(1, 'b', cancel(1)), post(1, 'a', cancel('1')), post(1, 'a', cancel(1), token)]);
  await post(1, 'a', [cancel('batched')]);
  expect(await answers[1]).toContain('-32800');
  await expect.poll(() => waits.map(({ aborted }) => aborted)).toEqual([false, true]);

  expect((await post(1, 'a', cancel(1))).status).toBe(202);
  expect(await answers[0]).toBe('');
  await expect.poll(() => waits[0].aborted).toBe(true);
});

test('a call that its cancel has overtaken is not made', async () => {
  const { post, waits } = await open();
  await post(1, 'a', cancel(7));
  expect([await (await post(0, 'a', claim(7))).text(), waits]).toEqual(['', []]);
});
