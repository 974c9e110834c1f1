import { Refusal, unavailable } from '@synod/contracts';
import { expect, test } from 'vitest';
import { WorkspaceFailure } from '../workspace/index.ts';
import { AttemptFailure, agentSetback, Delays, Postponement, setbackOf } from './setbacks.ts';

function delaysAfter(failure, releases) {
  const delays = new Delays();
  const { backoff } = agentSetback({ kind: 'rate_limited', message: 'Slow down.', ...failure });
  return Array.from({ length: releases }, () => delays.next('item', backoff));
}

test("a rate limit's delay doubles up to ten minutes, unless the provider names one", () => {
  expect(delaysAfter({}, 8)).toEqual([15, 30, 60, 120, 240, 480, 600, 600]);
  expect(delaysAfter({ retry_after_sec: 900 }, 2)).toEqual([900, 900]);
  expect(delaysAfter({ retry_after_sec: 1e7 }, 1)).toEqual([86_400]);
});

test("one item's releases do not delay another", () => {
  const delays = new Delays();
  const next = (item) => delays.next(item, { firstSec: 1, longestSec: 60 });
  expect(['a', 'a', 'b', 'a'].map(next)).toEqual([1, 2, 1, 4]);
});

test('what another attempt would only meet again is not retried', () => {
  const isRetried = (error) => setbackOf(error).facts.retryable;
  expect(isRetried(new WorkspaceFailure('workspace.conflict', 'A clash.'))).toBe(false);
  expect(isRetried(new Refusal('policy.denied', 'No.', 'Do without.'))).toBe(false);
  expect(isRetried(new WorkspaceFailure('workspace.unavailable', 'No such ref.'))).toBe(true);
  expect(isRetried(new WorkspaceFailure('forge.refused', 'It is archived.'))).toBe(false);
  expect(isRetried(new WorkspaceFailure('forge.unauthorized', 'The token is new.'))).toBe(true);
});

test("an agent's failure uses an attempt, an outage does not, and a bug is neither", () => {
  expect(agentSetback({ kind: 'failed', message: 'Crashed.' })).toBeInstanceOf(AttemptFailure);
  expect(setbackOf(unavailable('Down.'))).toBeInstanceOf(Postponement);
  expect(setbackOf(new TypeError('Oops.'))).toBeUndefined();
});
