import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Deadlines } from './deadlines.ts';
import { ManualClock } from './testing/index.ts';

const DAY_MS = 86_400_000;

function setUp(clock = new ManualClock(0)) {
  const deadlines = new Deadlines(clock);
  const fired = [];
  const set = (id, dueAtMs) => deadlines.set(id, dueAtMs, () => fired.push([id, clock.now()]));
  return { clock, deadlines, fired, set };
}

test('whatever is set, replaced and cleared, each deadline that is left fires once, at its time, on one timer', () => {
  const changes = fc.array(fc.tuple(fc.constantFrom(...'abcdef'), fc.option(fc.nat(200_000))));
  const property = fc.property(changes, (list) => {
    const { clock, deadlines, fired, set } = setUp();
    for (const [id, dueAtMs] of list) dueAtMs === null ? deadlines.clear(id) : set(id, dueAtMs);
    expect(clock.timerCount).toBeLessThanOrEqual(1);
    clock.advance(300_000);

    const left = [...new Map(list)].filter(([, dueAtMs]) => dueAtMs !== null);
    expect(fired).toEqual(left.sort(([a, aMs], [b, bMs]) => aMs - bMs || a.localeCompare(b)));
    expect(clock.timerCount).toBe(0);
  });
  fc.assert(property, { seed: 1 });
});

test('a deadline in the past fires at once, but never inside the call that sets it', () => {
  const { clock, fired, set } = setUp(new ManualClock(500));
  set('late', 100);
  expect(fired).toEqual([]);
  clock.advance(0);
  expect(fired).toEqual([['late', 500]]);
});

test('an action may set its own deadline again, and clear another that is due', () => {
  const { clock, deadlines, fired, set } = setUp();
  deadlines.set('a', 10, () => {
    set('a', 30);
    deadlines.clear('b');
  });
  set('b', 10);
  clock.advance(100);
  expect(fired).toEqual([['a', 30]]);
});

test("a deadline beyond a timer's range of 24 days fires on time", () => {
  const clock = new ManualClock(0);
  const after = (delayMs, action) => clock.after(delayMs < 2 ** 31 ? delayMs : expect.unreachable(), action);
  const { fired, set } = setUp({ now: () => clock.now(), monotonic: () => clock.monotonic(), after });
  set('far', 30 * DAY_MS);
  clock.advance(31 * DAY_MS);
  expect(fired).toEqual([['far', 30 * DAY_MS]]);
});

test('after the clock is set forward, a new deadline does not wait behind the old timer', () => {
  const { clock, fired, set } = setUp();
  set('old', 2 * DAY_MS);
  clock.jump(DAY_MS);
  set('new', DAY_MS + 10);
  clock.advance(10);
  expect(fired).toEqual([['new', DAY_MS + 10]]);
});

test('after a stop nothing fires, and no timer is left', () => {
  const { clock, deadlines, fired, set } = setUp();
  set('before', 10);
  deadlines.stop();
  set('after', 5);
  expect(clock.timerCount).toBe(0);
  clock.advance(100);
  expect(fired).toEqual([]);
});
