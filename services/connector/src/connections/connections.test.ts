import { deleteConnection, listConnections, putConnection, testConnection } from '@synod/contracts';
import { openTestEnvironment } from '@synod/eventing/testing';
import { expect, test } from 'vitest';
import { admin, openConnector } from '../testing/connector.ts';
import { startReceiver } from '../testing/receiver.ts';
import { Pace } from './pace.ts';
import { checkUse } from './rules.ts';

const tracker = { key: 'tracker', type: 'http', url: 'https://tracker.example/api' };
const keysIn = ({ connections }) => connections.map(({ key }) => key);

function refusalOf(action) {
  try {
    action();
  } catch (error) {
    return error;
  }
}

test.each([
  [{ url: undefined }, 'http:// or https://'],
  [{ url: 'ftp://tracker.example' }, 'http:// or https://'],
  [{ url: 'https://me:hush@tracker.example' }, 'no user name'],
  [{ url: 'https://tracker.example/?token=hush' }, 'query'],
  [{ auth_header: 'X-Key' }, 'without secret'],
  [{ type: 'slack', secret: 'hook', url: 'https://hooks.example/hush' }, 'neither url'],
  [{ type: 'slack', url: undefined }, 'has a secret'],
])('a connection with %j is refused, and its address is not quoted', async (change, words) => {
  const { call } = await openConnector();
  const refusal = await call(putConnection, { ...tracker, ...change }).catch((error) => error);
  expect(refusal).toMatchObject({ code: 'input.invalid', message: expect.stringContaining(words) });
  expect(JSON.stringify(refusal)).not.toContain('hush');
  expect(keysIn(await call(listConnections, {}))).toEqual([]);
});

test.each([
  [{ type: 'slack', url: undefined }, 'xoxb-a-token', 'is not the https:// address'],
  [{}, 'user\npassword', 'has a line break'],
])('a put of %j warns of the secret %j, which could never work', async (settings, value, warning) => {
  const { call, setSecret } = await openConnector();
  setSecret('token', value);
  const put = await call(putConnection, { ...tracker, secret: 'token', ...settings });
  expect(put.warning).toContain(warning);
});

test('a put replaces every setting, and the same put again changes nothing', async () => {
  const { call, env } = await openConnector();
  const first = await call(putConnection, { ...tracker, secret: 'token', harnesses: ['a'] });
  expect(first.warning).toContain('"token" is not set');
  const second = await call(putConnection, tracker);
  expect(second).toMatchObject({ secret: null, harnesses: [] });
  env.clock.jump(1000);
  expect(await call(putConnection, tracker)).toEqual(second);
  await call(deleteConnection, { key: 'tracker' });
  await expect(call(deleteConnection, { key: 'tracker' })).rejects.toMatchObject({ code: 'not_found' });
});

test("a list is paged by key, and has no other team's or organisation's connections", async () => {
  const { call } = await openConnector();
  for (const [key, team] of [['c'], ['b', 'theirs'], ['a', 'ours']])
    await call(putConnection, { ...tracker, key, team });
  const page = await call(listConnections, { limit: 2 });
  expect(keysIn(page)).toEqual(['a', 'b']);
  expect(keysIn(await call(listConnections, { cursor: page.next_cursor }))).toEqual(['c']);
  expect(keysIn(await call(listConnections, {}, { ...admin, roles: ['builder@ours'] }))).toEqual(['a', 'c']);
  expect(keysIn(await call(listConnections, {}, { ...admin, org: 'other' }))).toEqual([]);
});

test.each([
  [{}, { by_approver: true }, undefined],
  [{}, {}, 'connection.forbidden'],
  [{ harnesses: ['note'] }, {}, undefined],
  [{ harnesses: ['*'] }, { team: 'ours' }, undefined],
  [{ harnesses: ['notes'] }, {}, 'connection.forbidden'],
  [{ team: 'ours' }, { by_approver: true, team: 'ours' }, undefined],
  [{ team: 'ours' }, { by_approver: true, team: 'theirs' }, 'not_found'],
  [{ team: 'ours', harnesses: ['*'] }, {}, 'not_found'],
  [{ type: 'gitea' }, { by_approver: true }, 'connection.forbidden'],
])('a connection with %j answers a run with %j: %s', (settings, run, code) => {
  const user = { harness_key: 'note', by_approver: false, team: null, ...run };
  const connection = { ...tracker, team: null, harnesses: [], ...settings };
  expect(refusalOf(() => checkUse(connection, { types: ['http'], user }))?.code).toBe(code);
});

test.each([
  [{ type: 'http' }, '/', { authorization: 'Bearer value' }],
  [{ type: 'http', auth_header: 'X-Api-Key' }, '/', { 'x-api-key': 'value' }],
  [{ type: 'github' }, '/api/v3/user', { authorization: 'Bearer value' }],
  [{ type: 'gitlab' }, '/api/v4/user', { authorization: 'Bearer value' }],
  [{ type: 'gitea' }, '/api/v1/user', { authorization: 'Bearer value' }],
])('a test of %j gets %s with its credential', async (settings, path, headers) => {
  const [{ call, setSecret }, { url, received }] = [await openConnector(), await startReceiver()];
  setSecret('token', 'value\n');
  await call(putConnection, { key: 'it', url, secret: 'token', ...settings });
  expect(await call(testConnection, { key: 'it' })).toEqual({ ok: true, status: 200, error: null });
  expect(received).toMatchObject([{ method: 'GET', url: path, headers }]);
});

test('a test says why it failed, and sends nothing without a usable secret', async () => {
  const { call, setSecret } = await openConnector();
  const { url, received } = await startReceiver((response) => response.writeHead(401).end());
  await call(putConnection, { key: 'it', type: 'http', url, secret: 'token' });
  await call(putConnection, { key: 'chat', type: 'slack', secret: 'token' });
  const missing = { ok: false, status: null, error: { code: 'secret.missing' } };
  expect(await call(testConnection, { key: 'it' })).toMatchObject(missing);
  setSecret('token', 'one\nX-Two: lines');
  for (const key of ['it', 'chat']) expect(await call(testConnection, { key })).toMatchObject(missing);
  expect(received).toEqual([]);
  setSecret('token', 'stale');
  expect(await call(testConnection, { key: 'it' })).toMatchObject({ ok: false, status: 401 });
});

test('replicas share the calls of a minute, and those who must wait are told different times', async () => {
  const env = await openTestEnvironment();
  const [one, other] = [new Pace(env), new Pace(env)];
  const waitOf = (pace, key = 'it') => refusalOf(() => pace.admit('acme', key, 2))?.details.retry_after_ms;
  const heard = new Promise((resolve) => env.bus.hear('connection_calls', resolve));
  expect(waitOf(one)).toBeUndefined();
  await heard;
  env.clock.advance(10_000);
  expect([waitOf(other), waitOf(other), waitOf(other)]).toEqual([undefined, 50_000, 80_000]);
  expect(waitOf(other, 'another')).toBeUndefined();
  env.clock.advance(50_000);
  expect(waitOf(other)).toBeUndefined();
});
