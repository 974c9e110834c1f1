import { expect, test } from 'vitest';
import { nextActionFor } from './guidance.ts';

test.each([
  ['completed', [], /output is its result/],
  ['failed', [], /council\.retry_step/],
  ['cancelled', [], /cancelled/],
  ['queued', ['held'], /council\.advance_run/],
  ['queued', ['concurrency'], /by itself/],
  ['waiting_for_agent', ['no_agent'], /work\.claim/],
  ['waiting_for_agent', ['queued'], /by itself/],
  ['waiting_for_user', ['approval'], /A person must decide/],
  ['running', ['signal'], /council\.signal_run/],
])('a run that is %s and waits on %j says what to do', (status, reasons, action) => {
  const waiting_on = reasons.map((reason) => ({ reason }));
  expect(nextActionFor({ status, paused: null, waiting_on })).toMatch(action);
});
