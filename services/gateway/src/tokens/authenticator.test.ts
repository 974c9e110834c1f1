import { createToken, listTokens, revokeToken } from '@synod/contracts';
import { expect, test } from 'vitest';
import { deferred, openGateway, openRig } from '../testing/rig.ts';
import { FRESH_MS } from './keyring-cache.ts';

const worker = { name: 'fleet', roles: ['worker'] };

/** A call that is authenticated and then refused by the gateway itself, so it reads nothing else. */
const verdict = (gateway, token) =>
  gateway
    .as(token)
    .call(listTokens, {})
    .catch(({ code }) => (code === 'auth.forbidden' ? 'accepted' : code));

/** Two replicas, of which the second hears no notices and has its reads of the store counted. */
async function twoReplicas() {
  const rig = await openRig();
  const { bus, events } = rig.env;
  const reads = { count: 0 };
  const deaf = await openGateway({
    ...rig.env,
    bus: {
      serve: async () => ({ close: async () => {} }),
      request: bus.request.bind(bus),
      watch: () => ({ close: async () => {} }),
      hear: bus.hear.bind(bus),
    },
    events: { read: (...args) => ++reads.count && events.read(...args) },
  });
  return { ...rig, first: await openGateway(rig.env), deaf, reads };
}

test('a token made on one replica works at once on another that has an older copy', async () => {
  const { first, deaf } = await twoReplicas();
  for (const name of ['one', 'two']) {
    const { token } = await first.admin.call(createToken, { ...worker, name });
    expect(await verdict(deaf, token)).toBe('accepted');
  }
});

test('a token in use costs no read of the store for each call', async () => {
  const { first, deaf, reads } = await twoReplicas();
  const { token } = await first.admin.call(createToken, worker);
  for (let call = 0; call < 10; call++) expect(await verdict(deaf, token)).toBe('accepted');
  expect(reads.count).toBe(1);
});

test('a revocation takes hold with its notice, or within two seconds if that is lost', async () => {
  const { env, first, deaf, advance, jump } = await twoReplicas();
  const { token, token_id } = await first.admin.call(createToken, worker);
  expect([await verdict(first, token), await verdict(deaf, token)]).toEqual(['accepted', 'accepted']);

  const noticed = deferred();
  env.bus.watch({ category: 'token' }, noticed.resolve);
  await first.admin.call(revokeToken, { token_id });
  await noticed.promise;
  expect(await verdict(first, token)).toBe('auth.required');
  // The wall clock ends where it began.
  jump(-FRESH_MS);
  advance(FRESH_MS);
  expect(await verdict(deaf, token)).toBe('auth.required');
});

test('a token expires on time, although it is cached', async () => {
  const { first, advance } = await twoReplicas();
  const { token } = await first.admin.call(createToken, { ...worker, expires_in_sec: 1 });
  advance(999);
  expect(await verdict(first, token)).toBe('accepted');
  advance(1);
  expect(await verdict(first, token)).toBe('auth.required');
});

test('a token with another secret or another organisation in it is not known', async () => {
  const { first } = await twoReplicas();
  const { token } = await first.admin.call(createToken, worker);
  await first.admin.call(createToken, { ...worker, org: 'acme' });
  for (const wrong of [token.slice(0, -64) + '0'.repeat(64), token.replace('default', 'acme'), 'x', '']) {
    expect(await verdict(first, wrong)).toBe('auth.required');
  }
});

test('when the store is away, a caller is told to retry, not that its token is bad', async () => {
  const { first, backing, advance } = await twoReplicas();
  const { token } = await first.admin.call(createToken, worker);
  expect(await verdict(first, token)).toBe('accepted');
  await backing.close();
  advance(FRESH_MS);
  expect(await verdict(first, token)).toBe('unavailable');
});

test("the store holds a token's hash and its maker, never its secret", async () => {
  const { env, first } = await twoReplicas();
  const { token } = await first.admin.call(createToken, worker);
  const commits = await env.events.read({ org: 'default', category: 'token', key: 'keyring' }, 0);
  expect(commits).toMatchObject([{ actor: { principal: 'admin' }, events: [{ type: 'TokenCreated' }] }]);
  expect(JSON.stringify(commits)).not.toContain(token.slice(-64));
});
