import { expect, test } from 'vitest';
import { expectRefusal, harness, Scenario } from '../../testing/scenario.ts';

function atGate(config = {}, moreEdges = '') {
  const run = new Scenario(
    harness(
      { a: 'task', gate: { type: 'human_gate', config }, b: 'task', done: 'end' },
      `a>gate gate>b b>done ${moreEdges}`,
    ),
  );
  run.work('a', { text: 'draft' });
  return run;
}

test('a gate shows what its predecessors produced, and the decision moves the run in the same commit', () => {
  const run = atGate();
  expect(run.view).toMatchObject({
    status: 'waiting_for_user',
    approvals: [{ subject: { a: { text: 'draft' } } }],
  });
  expect(run.decide('approve', { comment: 'Good.' }).map(({ type }) => type)).toContain('WorkItemOpened');
  expect(run.view.steps[1].output).toEqual({
    decision: 'approve',
    comment: 'Good.',
    decided_by: 'pat',
    subject: { a: { text: 'draft' } },
  });
});

test('the next step sees through the gate, and gets its comment', () => {
  const run = atGate({}, 'gate>b:rejected');
  run.decide('reject', { comment: 'Shorter.' });
  expect(run.claim().context).toMatchObject({
    predecessors: { a: { text: 'draft' } },
    feedback: [{ node: 'gate', outcome: 'rejected', message: 'Shorter.' }],
  });
});

test('repeating a decision is harmless, and contradicting it is a conflict', () => {
  const run = atGate();
  run.decide('approve');
  expect(run.decide('approve')).toEqual([]);
  expect(run.decide('approve', { principal: 'sam' })).toEqual([]);
  expectRefusal(() => run.decide('reject'), 'state.conflict');
  expectRefusal(() => run.decide('reject', { principal: 'sam' }), 'state.conflict');
});

test('min_approvals counts distinct principals, and one rejection rejects', () => {
  const run = atGate({ min_approvals: 3 });
  for (const principal of ['pat', 'pat', 'sam']) run.decide('approve', { principal });
  expect(run.view.status).toBe('waiting_for_user');
  run.decide('reject', { principal: 'kim' });
  expect(run.view.error.code).toBe('approval.rejected');
});

test('only the named principals and groups decide', () => {
  const run = atGate({ approvers: ['kim', 'group:sre'], min_approvals: 2 });
  expectRefusal(() => run.decide('approve', { principal: 'sre', groups: ['kim'] }), 'auth.forbidden');
  run.decide('approve', { principal: 'kim' });
  run.decide('approve', { principal: 'sam', groups: ['sre'] });
  expect(run.open).toEqual(['b']);
});

test('allow_requester: false bars whoever started the run', () => {
  expectRefusal(
    () => atGate({ allow_requester: false }).decide('approve', { principal: 'starter' }),
    'auth.forbidden',
  );
});

test('a decision that names another digest is stale', () => {
  const run = atGate();
  expectRefusal(() => run.decide('approve', { digest: 'other' }), 'approval.stale');
  run.decide('approve', { digest: run.view.approvals[0].digest });
  expect(run.open).toEqual(['b']);
});

test('a gate cannot be decided after its timeout, even before the expiry is recorded', () => {
  const run = atGate({ timeout_sec: 10 });
  run.nowMs += 10_000;
  expectRefusal(() => run.decide('approve'), 'state.conflict');
  run.pass(0);
  expect(run.view.error.code).toBe('approval.expired');
});
