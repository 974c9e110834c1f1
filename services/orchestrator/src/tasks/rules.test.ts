import { sha256 } from '@synod/eventing';
import { expect, test } from 'vitest';
import { abandon, checkRevertible, finish, grant, markStarted, release, requestStop } from './rules.ts';
import { taskAggregate } from './state.ts';
import { placeThread } from './threads.ts';

const queued = { type: 'TaskQueued', order: { prompt: 'Look.', task_name: null, thread: null }, needs: [] };
const lease = (token) => ({
  runner_id: 'r',
  runner: 'r',
  token_hash: sha256(token),
  lease_sec: 20,
  expires_at_ms: 20_000,
});
const leased = (token) => ({ type: 'TaskLeased', ...lease(token) });
const started = { type: 'TaskStarted', workspace_path: '/w' };
const requeued = { type: 'TaskRequeued', reason: 'expired' };
const end = { status: 'COMPLETED', error: null, report_id: 'report', changes_known: true };

function given(...events) {
  const origin = { at_ms: 0, actor: { principal: 'ada' } };
  return [queued, ...events].reduce((stream, event) => taskAggregate.evolve(stream, event, origin), {
    key: 'k',
  }).task;
}

const refused = (code) => expect.objectContaining({ code });

test('a task is leased to one runner at a time, and not after it was cancelled', () => {
  expect(grant(given(), lease('a'), 0)).toEqual([leased('a')]);
  expect(grant(given(leased('a')), lease('b'), 0)).toEqual([]);
  expect(grant(given(...requestStop(given(), false)), lease('b'), 0)).toEqual([]);
});

test('a task that has started is never offered again', () => {
  expect(abandon(given(leased('a')), lease('a'), null)).toEqual([requeued]);
  expect(abandon(given(leased('a'), started), lease('a'), null)).toMatchObject([{ status: 'INTERRUPTED' }]);
  expect(() => release(given(leased('a'), started), 'a')).toThrow(refused('state.conflict'));
});

test('an earlier lease can neither start, finish nor expire the task', () => {
  const task = given(leased('a'), requeued, leased('b'));
  expect(() => markStarted(task, 'a', '/w')).toThrow(refused('lease.lost'));
  expect(() => finish(task, 'a', end)).toThrow(refused('lease.lost'));
  expect(abandon(task, lease('a'), null)).toEqual([]);
});

test('a cancel ends a task at once only if it has not started, and then it cannot start', () => {
  const waiting = given(leased('a'));
  expect(() => markStarted(given(leased('a'), ...requestStop(waiting, false)), 'a', '/w')).toThrow(
    refused('lease.lost'),
  );
  const asked = requestStop(given(leased('a'), started), false);
  const cancelling = given(leased('a'), started, ...asked);
  expect(cancelling.summary.status).toBe('RUNNING');
  expect(requestStop(cancelling, false)).toEqual([]);
  expect(requestStop(cancelling, true)).toEqual([{ type: 'TaskCancelRequested', force: true }]);
});

test('a repeated report changes nothing, and another one is refused', () => {
  expect(finish(given(leased('a'), started, { type: 'TaskEnded', ...end }), 'a', end)).toEqual([]);
  const ended = given(leased('a'), started, { type: 'TaskEnded', ...end });
  expect(() => finish(ended, 'a', { ...end, report_id: 'other' })).toThrow(refused('lease.lost'));
});

test('an interrupted task takes one late report from its runner, stays interrupted, and can then be reverted', () => {
  const history = [leased('a'), started, ...abandon(given(leased('a'), started), lease('a'), null)];
  const interrupted = given(...history);
  expect(() => checkRevertible(interrupted)).toThrow('until the runner r is back');
  expect(() => finish(interrupted, 'b', end)).toThrow(refused('lease.lost'));

  const recovered = given(...history, ...finish(interrupted, 'a', end));
  expect(recovered.end).toMatchObject({ ...end, status: 'INTERRUPTED', error: { code: 'task.interrupted' } });
  expect(checkRevertible(recovered)).toMatchObject({ runner: 'r' });
  expect(finish(recovered, 'a', end)).toEqual([]);
  expect(() => finish(recovered, 'a', { ...end, report_id: 'other' })).toThrow(refused('lease.lost'));
});

test('a task whose runner was killed before its start is offered again when that runner reports it', () => {
  expect(finish(given(leased('a')), 'a', { ...end, status: 'INTERRUPTED' })).toMatchObject([
    { type: 'TaskRequeued' },
  ]);
});

test('a thread stays with its runner, and leaves one that is away only when it is started over', () => {
  const home = { runner_id: 'a', runner: 'a' };
  const [a, b] = ['a', 'b'].map((name) => ({ runner_id: name, name }));
  const thread = (policy) => ({ name: 'talk', key: 'abcdef', policy });
  expect(placeThread(home, thread('new'), [b, a])).toEqual([]);
  expect(() => placeThread(home, thread('auto'), [b])).toThrow(refused('runner.unavailable'));
  expect(placeThread(home, thread('new'), [b])).toMatchObject([{ runner_id: 'b' }]);
});
