import { expect, test } from 'vitest';
import { newKey, openWithProvider } from '../testing/issuers.ts';
import { agentOf } from './agents.ts';

const key = await newKey('only');

test.each([
  [['operator', 'approver'], undefined, ['operator']],
  [['approver'], undefined, ['viewer']],
  [['admin'], undefined, ['builder', 'operator', 'worker', 'delegate']],
  [['runner'], undefined, ['runner']],
  [['approver@a', 'operator@b', 'approver@b'], undefined, ['viewer@a', 'operator@b']],
  [['admin@a', 'viewer'], undefined, ['builder@a', 'operator@a', 'worker@a', 'delegate@a', 'viewer']],
  [['admin'], ['approver', 'worker'], ['worker', 'approver']],
  [['admin'], ['admin'], ['admin']],
  [['builder', 'operator'], ['viewer', 'approver'], ['viewer']],
  [['builder'], ['viewer'], []],
])('the agent of a person with %j, where agents may have %j, has %j', (roles, allowed, expected) => {
  expect(agentOf({ org: 'acme', principal: 'ada', groups: [], roles }, allowed).roles).toEqual(expected);
});

test('only a token that was issued to a trusted client may approve, and never over MCP', async () => {
  const { url, sign } = await openWithProvider(key, {
    ...{ client: { id: 'console' }, cliClientId: 'cli', trustedClients: ['portal'] },
    ...{ audiences: ['synod', 'console'], groupRoles: { '*': ['approver'] } },
  });
  async function post(path, token, body) {
    const headers = { authorization: `Bearer ${token}` };
    return (await fetch(url + path, { method: 'POST', headers, body: JSON.stringify(body) })).json();
  }
  const overMcp = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'auth_whoami' } };

  for (const [claims, role] of [
    [{ client_id: 'console' }, 'approver'],
    [{ azp: 'cli' }, 'approver'],
    [{ cid: 'portal' }, 'approver'],
    [{ appid: 'cli' }, 'approver'],
    [{ aud: 'console' }, 'approver'],
    [{ aud: 'console', azp: 'editor' }, 'viewer'],
    [{ aud: ['console', 'editor'] }, 'viewer'],
    [{ client_id: 'editor' }, 'viewer'],
    [{}, 'viewer'],
  ]) {
    const token = await sign(key, claims);
    expect((await post('/v1/auth.whoami', token, {})).roles, JSON.stringify(claims)).toEqual([role]);
    expect((await post('/mcp', token, overMcp)).result.structuredContent.roles).toEqual(['viewer']);
  }
});
