import { effectEvents, event, streamKind, unavailable } from '@synod/contracts';
import { Repository } from '@synod/eventing';
import { openTestEnvironment } from '@synod/eventing/testing';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { COMMITS_AT_ONCE, EffectDriver, simpleEffect, TRIES_AT_ONCE } from './driver.ts';
import { evolveEffects, failingEffects, requestEffect, withdrawEffect } from './state.ts';

const notes = {
  kind: streamKind('note', z.discriminatedUnion('type', [event('Noted', {}), ...effectEvents])),
  initial: () => ({ effects: new Map(), noted: [] }),
  evolve(state, event) {
    if (event.type === 'Noted') state.noted.push(event.text);
    else evolveEffects(state.effects, event);
    return state;
  },
};

/** `send` and `tell` reach outside by calling `act`. `ring` stays within its stream. */
async function setUp(act = async (_id) => {}) {
  const env = await openTestEnvironment();
  const settled = [];
  const note = (_state, { id }) => {
    settled.push(id);
    return [{ type: 'Noted', text: id }];
  };
  const kinds = {
    ring: { settle: note },
    tell: simpleEffect((_, { id }) => act(id)),
    send: {
      prepare:
        (_, { id }) =>
        () =>
          act(id).then(() => note),
    },
  };
  const replica = () => {
    const host = { repository: new Repository(env, notes), effectsOf: ({ effects }) => effects, kinds };
    const driver = new EffectDriver(env).host(host);
    return (id, org = 'acme') => driver.try({ org, category: 'note', key: 'one' }, id);
  };
  const repository = new Repository(env, notes);
  const change = (decide, org = 'acme') =>
    repository.execute({ org, key: 'one', actor: { principal: 'ada' }, decide, answer: () => {} });
  return {
    env,
    replica,
    settled,
    attempt: replica(),
    request: (id, kind, options?, org?) => change(() => [requestEffect(id, kind, options)], org),
    cancel: (id) => change(({ effects }) => withdrawEffect(effects.get(id))),
    look: (see) => repository.read('acme', 'one', (state) => structuredClone(see(state))),
  };
}

/** Acts that go on until the test lets them end. */
function heldActs() {
  const begun = [];
  let end: (value?: unknown) => void;
  const ended = new Promise((resolve) => {
    end = resolve;
  });
  const act = async (id) => {
    begun.push(id);
    await ended;
  };
  const untilBegun = (count) => expect.poll(() => begun.length, { interval: 1 }).toBe(count);
  return { act, begun, untilBegun, end };
}

test.each(['ring', 'send'])(
  'an effect waits until it is due, and rivals settle it once (%s)',
  async (kind) => {
    const { env, attempt, replica, request, look } = await setUp();
    const due_at_ms = env.clock.now() + 5000;
    await request('a', kind, { due_at_ms });
    expect([await attempt('a'), await look(({ noted }) => noted)]).toEqual([due_at_ms, []]);

    env.clock.advance(5000);
    expect(await Promise.all([attempt('a'), replica()('a')])).toEqual([null, null]);
    expect(await look((state) => state)).toEqual({ effects: new Map(), noted: ['a'] });
  },
);

test('failed tries back off up to five minutes, and show until one succeeds', async () => {
  let isAway = true;
  const { env, attempt, request, look } = await setUp(async () => {
    if (isAway) throw unavailable('The board is away.');
  });
  await request('a', 'send');
  const gapsSec = [];
  for (let tries = 0; tries < 11; tries++) {
    const gapMs = (await attempt('a')) - env.clock.now();
    gapsSec.push(gapMs / 1000);
    env.clock.advance(gapMs);
  }
  expect(gapsSec).toEqual([1, 2, 4, 8, 16, 32, 64, 128, 256, 300, 300]);
  expect(await look(({ effects }) => failingEffects(effects))).toEqual([
    { reason: 'effect', message: expect.stringMatching(/send has failed 11 times.*The board is away/) },
  ]);
  expect(await env.metrics.render()).toMatch(/^synod_effect_tries_total\{.*result="failed".*\} 11$/m);

  isAway = false;
  expect(await attempt('a')).toBeNull();
  expect(await look(({ effects, noted }) => [failingEffects(effects), noted])).toEqual([[], ['a']]);
});

test("a bug's own words are not stored for callers to see", async () => {
  const { attempt, request, look } = await setUp(() => Promise.reject(new Error('mongodb://secret')));
  await request('a', 'send');
  await attempt('a');
  expect(await look(({ effects }) => effects.get('a').error)).toBe('Synod met an unexpected fault.');
});

test('a cancel withdraws an effect that has not been tried, and one that has is seen through', async () => {
  const { act, begun, untilBegun, end } = heldActs();
  const { attempt, request, cancel, look } = await setUp(act);
  await Promise.all([request('tried', 'send'), request('untried', 'send')]);
  const trying = attempt('tried');
  await untilBegun(1);
  await Promise.all([cancel('tried'), cancel('untried')]);
  end();
  expect(await Promise.all([trying, attempt('untried')])).toEqual([null, null]);
  expect([begun, await look(({ noted }) => noted)]).toEqual([['tried'], ['tried']]);
});

test.each(['send', 'tell'])(
  'nothing is done on a state that turns out not to be the stored one (%s)',
  async (kind) => {
    const done = [];
    const { env, attempt, request, cancel } = await setUp(async (id) => void done.push(id));
    await request('a', kind, { due_at_ms: env.clock.now() + 1000 });
    await attempt('a');
    await cancel('a');
    env.clock.advance(1000);
    expect([await attempt('a'), done]).toEqual([null, []]);
  },
);

test("only so many of an organisation's tries run at once, and another's do not wait for them", async () => {
  const { act, begun, untilBegun, end } = heldActs();
  const { attempt, request, cancel } = await setUp(act);
  const ids = Array.from({ length: TRIES_AT_ONCE.perOrg + 2 }, (_, index) => `e${index}`);
  await Promise.all([...ids.map((id) => request(id, 'send')), request('theirs', 'send', {}, 'other')]);
  const tries = [...ids, ...ids].map((id) => attempt(id));
  await untilBegun(TRIES_AT_ONCE.perOrg);
  tries.push(attempt('theirs', 'other'));
  await untilBegun(TRIES_AT_ONCE.perOrg + 1);
  expect(begun.at(-1)).toBe('theirs');

  const [withdrawn, next] = ids.filter((id) => !begun.includes(id));
  await cancel(withdrawn);
  end();
  await Promise.all(tries);
  expect(begun.slice(TRIES_AT_ONCE.perOrg + 1)).toEqual([next]);
});

test("an organisation's effect does not queue behind all that another has due", async () => {
  const { attempt, request, settled } = await setUp();
  const ids = Array.from({ length: 20 }, (_, index) => `e${index}`);
  await Promise.all([...ids.map((id) => request(id, 'ring')), request('theirs', 'ring', {}, 'other')]);
  await Promise.all([...ids.map((id) => attempt(id)), attempt('theirs', 'other')]);
  expect(settled).toHaveLength(21);
  expect(settled.indexOf('theirs')).toBeLessThanOrEqual(COMMITS_AT_ONCE.perOrg);
});

test("a newer release's kind of effect is left as it is", async () => {
  const { attempt, request, look } = await setUp();
  await request('a', 'teleport');
  await expect(attempt('a')).rejects.toMatchObject({ code: 'unavailable' });
  expect(await look(({ effects }) => effects.get('a'))).toMatchObject({ isStarted: false, failures: 0 });
});
