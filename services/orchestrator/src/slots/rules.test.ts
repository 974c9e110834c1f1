import { applyDecision } from '@synod/eventing';
import { expect, test } from 'vitest';
import { admit, ask, leave, oldest, standingOf } from './rules.ts';
import { slotsAggregate } from './state.ts';

function key(limit, when_full = 'queue') {
  const slots = slotsAggregate.initial();
  const apply = (events) => applyDecision(slotsAggregate, slots, events, { version: 1, at_ms: 0 }).events;
  return {
    slots,
    holders: () => [...slots.holding.keys()],
    admit: (run_id) => apply(admit(slots, run_id, limit)).length > 0,
    leave: (run_id, turn = 1) => apply(leave(slots, { run_id, turn })),
    ask(run_id, rest = {}) {
      const request = { run_id, turn: 1, limit, when_full, ancestors: [], ...rest };
      apply(ask(slots, request));
      return standingOf(slots, request);
    },
  };
}

test('an end that is seen twice frees one slot', () => {
  const shop = key(1);
  for (const run of ['a', 'b', 'c', 'b']) shop.ask(run);
  shop.leave('a');
  expect(shop.leave('a')).toEqual([]);
  expect([shop.holders(), [...shop.slots.waiting.keys()]]).toEqual([['b'], ['c']]);
});

test("a retried run goes to the back, and its earlier turn's end does not take its place away", () => {
  const shop = key(1);
  shop.ask('a');
  shop.ask('b');
  expect(shop.ask('a', { turn: 2 })).toBe('waiting');
  expect(shop.leave('a', 1)).toEqual([]);
  shop.ask('a', { turn: 1 });
  expect(oldest(shop.slots, 5)).toEqual([
    { run_id: 'b', turn: 1 },
    { run_id: 'a', turn: 2 },
  ]);
});

test('an admitted run counts as live, but holds up no queue', () => {
  const shop = key(1);
  expect([shop.admit('a'), shop.admit('b')]).toEqual([true, false]);
  expect(shop.ask('c')).toBe('holding');
});

test('a replaced run keeps its slot until it has left, and a repeated request replaces nothing more', () => {
  const shop = key(1, 'replace');
  for (const run of ['a', 'b', 'c', 'b', 'c']) shop.ask(run);
  expect(shop.holders()).toEqual(['a']);
  expect(oldest(shop.slots, 5)).toEqual([{ run_id: 'c', turn: 1 }]);
  shop.leave('a');
  expect(shop.holders()).toEqual([]);
  shop.leave('b');
  expect(shop.holders()).toEqual(['c']);
});

test.each(['queue', 'replace'])(
  'a child that needs the slot of its ancestor is a deadlock (%s)',
  (when_full) => {
    const shop = key(1, when_full);
    shop.ask('parent');
    expect(shop.ask('child', { ancestors: ['root', 'parent'] })).toBe('deadlock');
    expect(oldest(shop.slots, 5)).toEqual([{ run_id: 'parent', turn: 1 }]);
  },
);

test('a child waits while some holder can end without it', () => {
  const shop = key(2);
  shop.ask('one');
  shop.ask('two');
  expect(shop.ask('of-one', { ancestors: ['one'] })).toBe('waiting');
  expect(shop.ask('of-two', { ancestors: ['two'] })).toBe('deadlock');
  expect(shop.ask('other', { ancestors: ['stranger'], when_full: 'refuse' })).toBe('full');
});
