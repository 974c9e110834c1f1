import { expect, onTestFinished, test, vi } from 'vitest';
import { countdown, repeat, systemClock } from './clock.ts';
import { ManualClock } from './testing/index.ts';

const HOUR_MS = 3_600_000;

test.each([-HOUR_MS, HOUR_MS])('a countdown and a timer take no notice of a jump of %i ms', (jumpMs) => {
  const clock = new ManualClock(HOUR_MS);
  const leftMs = countdown(clock, 1000);
  const action = vi.fn();
  clock.after(1000, action);

  clock.jump(jumpMs);
  clock.advance(400);
  expect([clock.now(), leftMs(), action.mock.calls.length]).toEqual([HOUR_MS + jumpMs + 400, 600, 0]);
  clock.advance(700);
  expect([leftMs(), action.mock.calls.length]).toEqual([0, 1]);
});

test("the system's monotonic time does not go back with its wall clock", () => {
  const before = { wallMs: systemClock.now(), monotonicMs: systemClock.monotonic() };
  vi.setSystemTime(before.wallMs - HOUR_MS);
  onTestFinished(() => void vi.useRealTimers());
  expect(systemClock.now()).toBe(before.wallMs - HOUR_MS);
  expect(systemClock.monotonic()).toBeGreaterThanOrEqual(before.monotonicMs);
});

test('tasks of one period run on the same beats, whenever they began', async () => {
  const clock = new ManualClock();
  const beats = [];
  for (const name of ['early', 'late']) {
    onTestFinished(repeat(clock, 1000, async () => void beats.push(`${name} ${clock.monotonic()}`)));
    clock.advance(300);
  }
  await clock.turn(400);
  await clock.turn(1000);
  expect(beats).toEqual(['early 1000', 'late 1000', 'early 2000', 'late 2000']);
});
