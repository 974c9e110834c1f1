import { expect, test } from 'vitest';
import { nearest } from './nearest.ts';

const known = [
  'vote',
  'end',
  'from',
  'to',
  'topic',
  'agent_task',
  'lease_token',
  'timeout_sec',
  'approve',
  'harness.create',
];

test.each([
  ['topik', 'topic'],
  ['form', 'from'],
  ['VOTE', 'vote'],
  ['leaseToken', 'lease_token'],
  ['token', 'lease_token'],
  ['agent', 'agent_task'],
  ['timeout_seconds', 'timeout_sec'],
  ['approved', 'approve'],
  ['harness_craete', 'harness.create'],
])('%s is a slip for %s', (wrong, meant) => {
  expect(nearest(wrong, known)).toBe(meant);
});

test.each(['wait', 'on', 'ask', 'endpoint', 'harness.delete', '', 'x'.repeat(5000)])(
  '%#: a name that is far from all gets no guess',
  (wrong) => {
    expect(nearest(wrong, known)).toBeUndefined();
  },
);
