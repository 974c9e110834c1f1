import { expect, test } from 'vitest';
import { newKey, openWithProvider } from '../testing/issuers.ts';
import { REREAD_AFTER_MS } from './published.ts';

const [first, second] = [await newKey('first'), await newKey('second')];
const open = () => openWithProvider(first);

test('a token that is remembered still expires on time', async () => {
  const { advance, sign, verdict } = await open();
  const token = await sign(first);
  expect(await verdict(token)).toBe('accepted');
  advance(3_599_999);
  expect(await verdict(token)).toBe('accepted');
  advance(1);
  expect(await verdict(token)).toBe('auth.required');
});

test('a token that is in use ends soon after its key is withdrawn, whenever it expires', async () => {
  const { provider, advance, sign, verdict } = await open();
  const token = await sign(first);
  expect(await verdict(token)).toBe('accepted');
  provider.keys = [second];
  advance(REREAD_AFTER_MS - 1);
  expect([await verdict(token), provider.reads]).toEqual(['accepted', 1]);
  advance(1);
  expect(await verdict(token)).toBe('auth.required');
});

test("a token must have an end, and may begin a little ahead of the gateway's clock", async () => {
  const { nowSec, sign, verdict } = await open();
  expect(await verdict(sign(first, { nbf: nowSec() + 30 }))).toBe('accepted');
  for (const claims of [{ nbf: nowSec() + 90 }, { exp: nowSec() }, { exp: undefined }, { exp: 'never' }]) {
    expect(await verdict(sign(first, claims))).toBe('auth.required');
  }
});

test('a new key is trusted with its first token, and a withdrawn one no longer after the next read', async () => {
  const { provider, advance, sign, verdict } = await open();
  expect(await verdict(sign(first))).toBe('accepted');
  provider.keys = [first, second];
  advance(1000);
  expect(await verdict(sign(second))).toBe('accepted');
  provider.keys = [second];
  advance(REREAD_AFTER_MS);
  expect(await verdict(sign(first))).toBe('auth.required');
});

test('many tokens with unknown keys make one read', async () => {
  const { provider, sign, verdict } = await open();
  await verdict(sign(first));
  const tokens = await Promise.all(['a', 'b', 'c', 'd'].map(async (kid) => sign(await newKey(kid))));
  const verdicts = await Promise.all(tokens.map(verdict));
  expect([new Set(verdicts), provider.reads]).toEqual([new Set(['auth.required']), 2]);
});

test('while the provider is away known keys serve, and an unknown one is worth a retry', async () => {
  const { provider, advance, sign, verdict } = await open();
  await verdict(sign(first));
  provider.status = 503;
  advance(REREAD_AFTER_MS);
  expect(await verdict(sign(first))).toBe('accepted');
  advance(1000);
  expect(await verdict(sign(second))).toBe('unavailable');
});

test('keys are not taken from a document that names another issuer', async () => {
  const { provider, advance, sign, verdict } = await open();
  provider.configuration = { issuer: 'another' };
  expect(await verdict(sign(first))).toBe('unavailable');
  provider.configuration = {};
  advance(1000);
  expect(await verdict(sign(first))).toBe('accepted');
});

test('a token from another issuer makes the gateway ask nobody', async () => {
  const { provider, sign, verdict } = await open();
  expect([await verdict(sign(first, { iss: 'another' })), provider.reads]).toEqual(['auth.required', 0]);
});
