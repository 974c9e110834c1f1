import { claimWork, createToken, whoami } from '@synod/contracts';
import { handle, serve } from '@synod/eventing';
import { expect, onTestFinished, test } from 'vitest';
import { deferred, openGateway, openRig } from './testing/rig.ts';

const codeOf = (call) => call.then(() => 'ok').catch(({ code }) => code);

async function open(allowance) {
  const rig = await openRig();
  const gateway = await openGateway(rig.env, { allowance });
  async function tokenOf(name, org = 'default') {
    rig.advance(1000);
    return (await gateway.admin.call(createToken, { name, org, roles: ['admin'] })).token;
  }
  return { ...rig, ...gateway, tokenOf };
}

test("a principal's tokens share its calls of a second, and nobody else's are touched", async () => {
  const { as, tokenOf, advance } = await open({ callsPerSec: 2 });
  const [one, twin] = [await tokenOf('fleet'), await tokenOf('fleet')];
  const others = [await tokenOf('other'), await tokenOf('fleet', 'acme')];
  const codes = [];
  for (const token of [one, twin, one, twin, ...others]) codes.push(await codeOf(as(token).call(whoami, {})));
  expect(codes).toEqual(['ok', 'ok', 'rate.limited', 'rate.limited', 'ok', 'ok']);
  advance(1000);
  expect(await codeOf(as(one).call(whoami, {}))).toBe('ok');
});

test('every way in counts, and says when to come back', async () => {
  const { as, url, tokenOf } = await open({ callsPerSec: 1 });
  const token = await tokenOf('fleet');
  await as(token).call(whoami, {});
  const send = (path, body) =>
    fetch(url + path, {
      method: body ? 'POST' : 'GET',
      headers: { authorization: `Bearer ${token}` },
      body: JSON.stringify(body),
    });
  const rpc = { jsonrpc: '2.0', id: 1 };
  for (const [path, body] of [
    ['/v1/auth.whoami', {}],
    ['/v1/no.such_operation', {}],
    ['/v1/artifacts?name=a', {}],
    ['/v1/artifacts/a/content'],
    ['/v1/runs/a/events'],
    ['/mcp', { ...rpc, method: 'tools/list' }],
  ]) {
    const { status, headers } = await send(path, body);
    expect([path, status, headers.get('retry-after')]).toEqual([path, 429, '1']);
  }
  const tool = await send('/mcp', { ...rpc, method: 'tools/call', params: { name: 'auth_whoami' } });
  expect((await tool.json()).result).toMatchObject({
    isError: true,
    content: [{ text: expect.stringContaining('rate.limited') }],
  });
});

test('a principal with all its waits open can still call, and gets a wait back when one ends', async () => {
  const { env, admin } = await open({ waits: 1 });
  const [begun, over] = [deferred(), deferred()];
  const leases = await serve(env, 'leases', [
    handle(claimWork, async ({ agent_id }) => {
      if (agent_id === 'first') await Promise.all([begun.resolve(), over.promise]);
      return { claimed: false };
    }),
  ]);
  onTestFinished(() => over.resolve() ?? leases.stop());
  const claim = (agent_id, wait_ms, options) => codeOf(admin.call(claimWork, { agent_id, wait_ms }, options));

  const hangUp = new AbortController();
  void claim('first', 30_000, hangUp);
  await begun.promise;
  expect([await claim('second', 1), await claim('second', 0)]).toEqual(['rate.limited', 'ok']);
  hangUp.abort();
  await expect.poll(() => claim('second', 1)).toBe('ok');
  expect(await claim('second', 1)).toBe('ok');
});

test('a second of calls is not ended or stretched by setting the clock', async () => {
  const { admin, advance, jump } = await open({ callsPerSec: 1 });
  await admin.call(whoami, {});
  jump(-3_600_000);
  expect(await codeOf(admin.call(whoami, {}))).toBe('rate.limited');
  jump(-1000);
  advance(1000);
  expect(await codeOf(admin.call(whoami, {}))).toBe('ok');
});
