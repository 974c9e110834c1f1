import { expect, test } from 'vitest';
import { expectRefusal, harness, Scenario } from '../../testing/scenario.ts';
import { cancel, releaseHold } from './lifecycle.ts';

const gated = harness({ a: 'task', gate: 'human_gate', done: 'end' }, 'a>gate gate>done');
const forked = harness(
  { fork: 'parallel_group', a: 'task', b: 'task', c: 'task', done: 'end' },
  'fork>a fork>b fork>c a>done b>done c>done',
);

test('the status follows what the run waits for, and its duration leaves out holds and people', () => {
  const run = new Scenario(gated, { hold: true });
  let claim = {};
  const statuses = [
    () => run.when(releaseHold),
    () => (claim = run.claim()),
    () => run.complete(claim),
    () => run.decide('approve'),
  ].map((act) => {
    const before = run.view.status;
    run.pass(10);
    act();
    return before;
  });
  expect([...statuses, run.view.status]).toEqual([
    'queued',
    'waiting_for_agent',
    'running',
    'waiting_for_user',
    'completed',
  ]);
  expect(run.view.usage.duration_sec).toBe(20);
});

test('cancelling withdraws the work, and is harmless to repeat', () => {
  const run = new Scenario(forked);
  const claim = run.claim();
  run.when((state) => cancel(state, 'Not needed.'));
  expect(run.when((state) => cancel(state, null))).toEqual([]);
  expect([run.view.status, run.claim()]).toEqual(['cancelled', 'run_ended']);
  expectRefusal(() => run.complete(claim), 'lease.lost', { reason: 'withdrawn' });
});

test('a retry repeats the failed step and those it cancelled, and keeps finished work and history', () => {
  const run = new Scenario(forked);
  run.work('a');
  run.fail(run.claim({ node: 'b' }), false);
  expectRefusal(() => run.retry({ step_id: run.view.steps[1].step_id }), 'state.conflict');
  run.retry();
  expect([run.view.error, run.open]).toEqual([null, ['b', 'c']]);
  run.work('b');
  run.work('c');
  expect(['a', 'b', 'c'].map((node) => run.passesOf(node))).toEqual([
    ['done'],
    ['failed', 'done'],
    ['cancelled', 'done'],
  ]);
  expectRefusal(() => run.retry(), 'state.conflict');
  expectRefusal(() => run.when((state) => cancel(state, null)), 'state.conflict');
});

test('a retry asks a rejected gate again', () => {
  const run = new Scenario(gated);
  run.work('a');
  run.decide('reject');
  run.retry();
  run.decide('approve');
  expect(run.passesOf('gate')).toEqual(['rejected', 'approved']);
});

test('a run that an end failed cannot be retried', () => {
  const run = new Scenario(harness({ a: 'task', no: { type: 'end', config: { status: 'failed' } } }, 'a>no'));
  run.work('a');
  expectRefusal(() => run.retry(), 'state.conflict');
});

test('a view of many steps cuts the long outputs and says so', () => {
  const run = new Scenario(forked);
  run.work('a', { text: 'x'.repeat(1_048_000) });
  run.work('b', { text: 'y'.repeat(1_100_000) });
  run.work('c', { text: 'short' });
  expect(run.view.steps.filter(({ truncated }) => truncated)).toMatchObject([
    { node: 'b', output: { truncated: true, see: 'council.get_step' } },
  ]);
});
