import { expect, test } from 'vitest';
import { harness, Scenario } from '../../testing/scenario.ts';
import { applyDueDeadlines, leasesPastGrant } from './deadlines.ts';

test('a lease is not expired at a time before its end, though the clock is set back after it was judged', () => {
  const scenario = new Scenario(harness({ a: 'task', done: 'end' }, 'a>done'));
  scenario.claim({ lease_sec: 60 });
  const { run } = scenario;
  const endMs = scenario.nowMs + 60_000;
  const [lease] = leasesPastGrant(run, endMs);
  const liveness = { judgedAtMs: endMs, expiries: new Map([[lease.id, endMs]]) };

  expect(applyDueDeadlines(run, liveness, endMs - 5000)).toEqual([]);
  expect(applyDueDeadlines(run, liveness, endMs)[0]).toMatchObject({ type: 'LeaseExpired' });
});
