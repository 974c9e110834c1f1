import { expect, test } from 'vitest';
import { StateCache } from './state-cache.ts';

const MIB = 1024 * 1024;
const streamOf = (key) => ({ org: 'acme', category: 'run', key });

function cacheOf(states) {
  const cache = new StateCache(
    {
      initial: () => ({}),
      weigh: ({ bytes }) => bytes,
      hasEnded: ({ isOver }) => isOver,
    },
    { now: () => 0 },
  );
  for (const [key, state] of states) cache.checkIn({ stream: streamOf(key), version: 1, state });
  return (key) => cache.checkOut(streamOf(key)).version === 1;
}

test('streams that have ended push out only each other', () => {
  const ended = Array.from({ length: 100 }, (_, index) => [`ended-${index}`, { bytes: MIB, isOver: true }]);
  const takes = cacheOf([['thinking', { bytes: MIB }], ...ended]);
  expect(['thinking', 'ended-0', 'ended-99'].map(takes)).toEqual([true, false, true]);
});

test.each([false, true])('a state of any size is kept, until it is checked out (ended: %s)', (isOver) => {
  const takes = cacheOf([['huge', { bytes: 1000 * MIB, isOver }]]);
  expect([takes('huge'), takes('huge')]).toEqual([true, false]);
});

test('three states of 18 MB fit together, and thirty push out only each other', () => {
  const large = Array.from({ length: 30 }, (_, index) => [`large-${index}`, { bytes: 18 * MIB }]);
  const takes = cacheOf([['small', { bytes: 4096 }], ...large]);
  const keys = ['small', 'large-26', 'large-27', 'large-28', 'large-29'];
  expect(keys.map(takes)).toEqual([true, false, true, true, true]);
});
