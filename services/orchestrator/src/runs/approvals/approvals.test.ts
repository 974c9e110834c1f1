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

test('a comment that comes too late to be stored is refused', () => {
  const run = atGate();
  run.decide('approve', { comment: 'Good.' });
  expect(run.decide('approve', { comment: 'Good.' })).toEqual([]);
  for (const principal of ['pat', 'sam'])
    expect(() => run.decide('approve', { principal, comment: 'Not on Friday.' })).toThrow(/was not stored/);
  expectRefusal(() => run.decide('approve', { principal: 'sam', comment: 'Good.' }), 'state.conflict');
});

test('a principal is not a group of the same spelling', () => {
  expectRefusal(
    () => atGate({ approvers: ['group:sre'] }).decide('approve', { principal: 'group:sre' }),
    'auth.forbidden',
  );
});

test("a reworked request shows the gate's earlier decisions", () => {
  const again = { type: 'loop', config: { until: 'steps.gate.outcome == "approved"', max_iterations: 30 } };
  const run = new Scenario(
    harness(
      { a: 'task', gate: 'human_gate', again, done: 'end' },
      'a>gate gate>again gate>again:rejected again>a:repeat again>done',
    ),
  );
  run.work('a', { text: 'first' });
  const [first] = run.view.approvals;
  expect(first.earlier_decisions).toEqual([]);
  run.decide('reject', { comment: 'Shorter.' });
  run.work('a', { text: 'second' });
  expect(run.view.approvals[0].earlier_decisions).toMatchObject([
    {
      approval_id: first.approval_id,
      digest: first.digest,
      decision: 'reject',
      decided_by: 'pat',
      comment: 'Shorter.',
    },
  ]);
  for (let pass = 0; pass < 25; pass++) {
    run.decide('reject', { comment: `No ${pass}.` });
    run.work('a', { text: `${pass}` });
  }
  const { earlier_decisions } = run.replayedView().approvals[0];
  expect([earlier_decisions.length, earlier_decisions.at(-1).comment]).toEqual([20, 'No 24.']);
});

test('an approval names one of the options, and all approvers the same', () => {
  const run = atGate({ options: ['rollback', 'scale'], min_approvals: 2 });
  expectRefusal(() => run.decide('approve'), 'input.invalid', { options: ['rollback', 'scale'] });
  expectRefusal(() => run.decide('approve', { option: 'ignore' }), 'input.invalid');
  expectRefusal(() => run.decide('reject', { option: 'scale' }), 'input.invalid');
  run.decide('approve', { option: 'scale' });
  expectRefusal(() => run.decide('approve', { option: 'rollback' }), 'state.conflict');
  expectRefusal(() => run.decide('approve', { principal: 'sam', option: 'rollback' }), 'state.conflict', {
    option: 'scale',
  });
  run.decide('approve', { principal: 'sam', option: 'scale' });
  expect(run.view.steps[1].output.option).toBe('scale');
  expectRefusal(() => run.decide('approve', { principal: 'kim', option: 'rollback' }), 'state.conflict');
  expectRefusal(() => atGate().decide('approve', { option: 'scale' }), 'input.invalid');
});

const escalating = { approvers: ['kim'], escalate: { after_sec: 60, add: ['group:managers'] } };
const manager = { principal: 'sam', groups: ['managers'] };

test('escalation widens who may decide the same request', () => {
  const run = atGate(escalating);
  const [asked] = run.view.approvals;
  expectRefusal(() => run.decide('approve', manager), 'auth.forbidden');
  run.nowMs += 60_000;
  run.settle('timer_2');
  expect(run.view).toMatchObject({
    status: 'waiting_for_user',
    approvals: [
      { approval_id: asked.approval_id, approvers: ['kim', 'group:managers'], escalation: { done: true } },
    ],
  });
  run.decide('approve', manager);
  expect(run.open).toEqual(['b']);
});

test('escalation holds from its time, however late its timer, and leaves no timer behind', () => {
  const run = atGate(escalating);
  run.nowMs += 60_000;
  run.decide('approve', manager);
  expect([run.open, run.run.effects.size]).toEqual([['b'], 0]);
});

test('escalation never narrows a gate that any approver may decide', () => {
  const run = atGate({ escalate: escalating.escalate });
  run.nowMs += 60_000;
  run.settle('timer_2');
  run.decide('approve');
  expect(run.open).toEqual(['b']);
});
