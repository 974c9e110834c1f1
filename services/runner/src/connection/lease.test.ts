import { Refusal } from '@synod/contracts';
import { createLogger } from '@synod/telemetry';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Lease } from './lease.ts';

beforeEach(() => vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] }));
afterEach(() => vi.useRealTimers());

function given() {
  const ends = [];
  return { ends, lease: new Lease(20, createLogger('silent'), (end) => ends.push(end)) };
}
const answerAfter = (ms) => () => new Promise((resolve) => setTimeout(resolve, ms, {}));

test('a lease counts from the sending of a renewal, however late its answer comes', async () => {
  const { lease, ends } = given();
  await vi.advanceTimersByTimeAsync(1000);
  void lease.renew(answerAfter(4000));
  await vi.advanceTimersByTimeAsync(19_999);
  expect(ends).toEqual([]);
  await vi.advanceTimersByTimeAsync(1);
  expect(ends).toEqual(['unrenewed']);
});

test("an early renewal's late answer does not shorten the lease", async () => {
  const { lease, ends } = given();
  void lease.renew(answerAfter(4000));
  await vi.advanceTimersByTimeAsync(2000);
  void lease.renew(answerAfter(0));
  await vi.advanceTimersByTimeAsync(19_999);
  expect(ends).toEqual([]);
});

test.each(['lease.lost', 'not_found'])(
  'a lease whose renewal gets %s ends once, and is closed',
  async (code) => {
    const { lease, ends } = given();
    await lease.renew(() => Promise.reject(new Refusal(code, 'Over.', '')));
    await vi.advanceTimersByTimeAsync(60_000);
    expect([ends, lease.closed.aborted]).toEqual([['lost'], true]);
  },
);
