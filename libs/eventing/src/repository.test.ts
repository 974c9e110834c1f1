import { event, Refusal, streamKind } from '@synod/contracts';
import { expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { systemClock } from './clock.ts';
import { Repository } from './repository.ts';
import { checkOrRest } from './rest.ts';
import { openTestEnvironment, storeCommit } from './testing/index.ts';

const counter = {
  kind: streamKind('counter', z.discriminatedUnion('type', [event('Added', {})])),
  initial: () => ({ total: 0 }),
  evolve(state, { amount }) {
    state.total += amount;
    if (amount === 13) throw new Error('A bug, after the state has changed.');
    return state;
  },
};

function add(amount, extra = {}) {
  return {
    org: 'acme',
    key: 'one',
    actor: { principal: 'ada' },
    decide({ total }) {
      if (total + amount < 0) throw new Refusal('state.conflict', 'Too little.', 'Add first.');
      return amount === 0 ? [] : [{ type: 'Added', amount }];
    },
    answer: ({ total }) => total,
    ...extra,
  };
}

const keyed = (amount, fingerprint = 'same') => add(amount, { idempotency: { key: 'abc', fingerprint } });
const totalIn = (repository) => repository.read('acme', 'one', ({ total }) => total);

/** Two replicas on one store. The first one's appends pass through `through`, as over a network. */
async function replicas(through = (append) => append()) {
  const env = { ...(await openTestEnvironment()), clock: systemClock };
  const events = Object.create(env.events, {
    appendInOrder: { value: (commits) => through(() => env.events.appendInOrder(commits)) },
  });
  return [new Repository({ ...env, events }, counter), new Repository(env, counter)];
}

test('a write is announced before it is made, so a check at rest finds it though its notice is lost', async () => {
  const env = await openTestEnvironment();
  let checks = 0;
  onTestFinished(checkOrRest(env, ['counter'], async () => void checks++).stop);
  for (let second = 0; second < 12; second++) await env.clock.turn(1000);
  const events = Object.create(env.events, { appendInOrder: { value: () => new Promise(() => {}) } });
  const announced = new Promise((resolve) => env.bus.hear('writing_counter', resolve));
  void new Repository({ ...env, events }, counter).execute(add(1));
  await announced;
  checks = 0;
  await env.clock.turn(1000);
  expect(checks).toBe(1);
});

test('commands that wait for one stream are decided in order and share a round trip', async () => {
  let appends = 0;
  const [a] = await replicas((append) => ++appends && append());
  const totals = await Promise.all(Array.from({ length: 50 }, () => a.execute(add(1))));
  expect(totals).toEqual(Array.from({ length: 50 }, (_, index) => index + 1));
  expect(appends).toBe(2);
});

test('a second decision sees what the first did, and shares its commit', async () => {
  const [a, b] = await replicas();
  const doubled = add(3, { andThen: ({ total }) => [{ type: 'Added', amount: total }] });
  expect(await a.execute(doubled)).toBe(6);
  expect(await b.read('acme', 'one', ({ total }, version) => [total, version])).toEqual([6, 1]);
});

test('replicas that write at once lose nothing and repeat nothing', async () => {
  const both = await replicas();
  const totals = await Promise.all(
    Array.from({ length: 200 }, (_, index) => both[index % 2].execute(add(1))),
  );
  expect(new Set(totals).size).toBe(200);
  expect(await Promise.all(both.map(totalIn))).toEqual([200, 200]);
});

test('no refusal, read or idle command rests on a stale cache', async () => {
  const [a, b] = await replicas();
  await a.execute(add(1));
  await b.execute(add(10));
  expect(await a.execute(add(-5))).toBe(6);
  expect(await b.execute(add(0))).toBe(6);
  await b.execute(add(1));
  expect(await totalIn(a)).toBe(7);
});

test('a read that is content with a recent version gets the cached one, but none older', async () => {
  const [a, b] = await replicas();
  const atLeast = (version) => a.read('acme', 'one', ({ total }) => total, version);
  await a.execute(add(1));
  await b.execute(add(10));
  expect([await atLeast(1), await atLeast(2)]).toEqual([1, 11]);
});

test('what was decided after a commit that loses its race is decided again', async () => {
  let rival = async () => {};
  const [a, b] = await replicas(async (append) => {
    await rival();
    return append();
  });
  await a.execute(add(5));
  rival = async () => {
    rival = async () => {};
    await b.execute(add(-4));
  };
  const [, ...results] = await Promise.allSettled([
    totalIn(a),
    a.execute(add(-5)),
    a.execute(add(-1)),
    totalIn(a),
  ]);
  expect(results.map(({ value, reason }) => value ?? reason.code)).toEqual(['state.conflict', 0, 0]);
});

test('a write whose answer is lost has one effect', async () => {
  let losses = 1;
  const [a, b] = await replicas(async (append) => {
    const stored = await append();
    if (losses-- > 0) throw new Error('Timed out.');
    return stored;
  });
  expect(await a.execute(add(3))).toBe(3);
  expect(await totalIn(b)).toBe(3);
});

test('a store that stays down is unavailable, and leaves nothing unstored in the cache', async () => {
  let isDown = false;
  const [a] = await replicas((append) => (isDown ? Promise.reject(new Error('Down.')) : append()));
  await a.execute(add(1));
  isDown = true;
  await expect(a.execute(add(1))).rejects.toMatchObject({ code: 'unavailable' });
  expect(await totalIn(a)).toBe(1);
});

test('a fault fails its own command alone', async () => {
  const [a] = await replicas();
  const results = await Promise.allSettled([1, 2, 13, 4].map((amount) => a.execute(add(amount))));
  expect(results.map(({ value, reason }) => value ?? reason.name)).toEqual([1, 3, 'Error', 7]);
});

test('one idempotency key has one effect and one answer, on any replica and at once', async () => {
  const [a, b] = await replicas();
  await a.execute(add(5));
  expect(await Promise.all([a, a, a, b, b].map((replica) => replica.execute(keyed(-5))))).toEqual([
    0, 0, 0, 0, 0,
  ]);
  await a.execute(add(2));
  expect(await b.execute(keyed(-5))).toBe(0);
  await expect(b.execute(keyed(-1, 'other'))).rejects.toMatchObject({ code: 'idempotency.conflict' });
  expect(await totalIn(b)).toBe(2);
});

test('a key binds the answer of a command that changed nothing', async () => {
  const [a] = await replicas();
  expect(await a.execute(keyed(0))).toBe(0);
  await a.execute(add(2));
  expect(await a.execute(keyed(0))).toBe(0);
});

test("a stream with a newer release's event is parked and counted, and the others go on", async () => {
  const env = await openTestEnvironment();
  const repository = new Repository(env, counter);
  await repository.execute(add(1));
  await storeCommit(env, { ...repository.streamOf('acme', 'one'), version: 2 }, [{ type: 'Doubled' }]);

  const refusal = { code: 'unavailable', details: { reason: 'newer_release' } };
  await expect(repository.execute(add(1))).rejects.toMatchObject(refusal);
  await expect(totalIn(repository)).rejects.toMatchObject(refusal);
  expect(await repository.execute(add(5, { key: 'two' }))).toBe(5);
  expect(await env.metrics.render()).toMatch(/^synod_parked_streams\{.*commands_counter.*\} 1$/m);
});
