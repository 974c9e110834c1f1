import { describe, expect, test } from 'vitest';
import { expectRefusal, harness, Scenario } from '../../testing/scenario.ts';

const oneStep = (rest = {}, node = 'task') => harness({ a: node, done: 'end' }, 'a>done', rest);

describe('one result for each work item', () => {
  test.each(['another agent', 'slow'])(
    'the token of an expired lease changes nothing once %s holds the item',
    (agent_id) => {
      const run = new Scenario(oneStep());
      const stale = run.claim({ agent_id: 'slow' });
      run.pass(60);
      const current = run.claim({ agent_id });
      expectRefusal(() => run.complete(stale, { by: 'stale' }), 'lease.lost', { reason: 'expired' });
      run.complete(current, { by: 'current' });
      expect(run.view.output).toEqual({ by: 'current' });
    },
  );

  test('a repeated completion gets the first answer, even after the run has moved on', () => {
    const run = new Scenario(harness({ a: 'task', b: 'task', done: 'end' }, 'a>b b>done'));
    const claim = run.claim();
    const first = run.complete(claim, { n: 1 });
    run.work('b');
    expect(first.run_status).toBe('waiting_for_agent');
    expect(run.complete(claim, { n: 1 })).toEqual(first);
    expect(run.complete(claim, { n: 2 })).toEqual({ ...first, warning: expect.any(String) });
    expect(run.view.steps[0].output).toEqual({ n: 1 });
  });

  test('no event holds a lease token', () => {
    const run = new Scenario(oneStep());
    const { lease_token } = run.work('a');
    expect(JSON.stringify(run.events)).not.toContain(lease_token);
  });

  test('a guessed token is lost', () => {
    const run = new Scenario(oneStep());
    const { lease_token } = run.claim();
    expectRefusal(() => run.complete({ lease_token: `${lease_token}0` }), 'lease.lost', {
      reason: 'unknown',
    });
  });
});

describe('attempts', () => {
  test('expiries and failures use attempts, and the step fails after the last', () => {
    const run = new Scenario(oneStep());
    run.fail(run.claim());
    expect(run.claim()).toMatchObject({
      attempt: 2,
      context: { previous_attempt: { reason: 'failed', error: 'It broke.' } },
    });
    run.pass(60);
    const last = run.claim();
    expect(last).toMatchObject({
      attempt: 3,
      context: { previous_attempt: { attempt: 2, reason: 'expired' } },
    });
    run.fail(last);
    expect(run.view).toMatchObject({ status: 'failed', error: { code: 'work.attempts_exhausted' } });
  });

  test('a release uses no attempt, and its token is lost', () => {
    const run = new Scenario(oneStep({ policies: { retry: { max_attempts: 1 } } }));
    const released = run.claim();
    run.release(released, 5);
    expect(run.claim()).toBe('no_work');
    run.pass(5);
    expect(run.claim().attempt).toBe(1);
    expectRefusal(() => run.complete(released), 'lease.lost', { reason: 'released' });
  });

  test('the back-off doubles', () => {
    const run = new Scenario(oneStep({ policies: { retry: { max_attempts: 4, backoff_sec: 10 } } }));
    let claim = run.claim();
    for (const seconds of [10, 20, 40]) {
      run.fail(claim);
      run.pass(seconds - 1);
      expect(run.claim()).toBe('no_work');
      run.pass(1);
      claim = run.claim();
    }
    expect(claim.attempt).toBe(4);
  });
});

describe('deadlines', () => {
  test('a renewed lease lasts until its renewal runs out', () => {
    const run = new Scenario(oneStep());
    run.claim({ lease_sec: 60 });
    const renewedUntilMs = run.nowMs + 90_000;
    run.pass(89, { renewedUntilMs });
    expect(run.view.status).toBe('running');
    run.pass(1, { renewedUntilMs });
    expect(run.view.status).toBe('waiting_for_agent');
  });

  test('after an outage, a holder gets one lease period to come back', () => {
    const run = new Scenario(oneStep());
    run.claim({ lease_sec: 60 });
    const reachableSinceMs = run.nowMs + 1_000_000;
    run.pass(1059, { reachableSinceMs });
    expect(run.view.status).toBe('running');
    run.pass(1, { reachableSinceMs });
    expect(run.view.status).toBe('waiting_for_agent');
  });

  test('timeout_sec ends an attempt whatever its heartbeats', () => {
    const run = new Scenario(
      oneStep({}, { type: 'agent_task', role: 'worker', config: { timeout_sec: 100 } }),
    );
    const claim = run.claim();
    run.pass(100, { renewedUntilMs: Number.MAX_SAFE_INTEGER });
    expectRefusal(() => run.complete(claim), 'lease.lost', { reason: 'timed_out' });
    expect(run.claim().attempt).toBe(2);
  });
});

describe('who may claim', () => {
  test("a claimer needs all of the role's capabilities", () => {
    const run = new Scenario(oneStep({ roles: { worker: { capabilities: ['gpu', 'linux'] } } }));
    expect(run.claim({ capabilities: ['gpu'] })).toBe('not_eligible');
    expect(run.claim({ capabilities: ['gpu', 'linux', 'arm'], role: 'other' })).toBe('no_work');
    expect(run.claim({ capabilities: ['gpu', 'linux', 'arm'] }).claimed).toBe(true);
  });

  const reviewed = (reviewer) =>
    harness({ a: 'task', check: { type: 'review', role: 'reviewer' }, done: 'end' }, 'a>check check>done', {
      roles: { worker: {}, reviewer },
    });

  test('an agent may not review its own work', () => {
    const run = new Scenario(reviewed({}));
    run.work('a', {}, { agent_id: 'ann' });
    expect(run.claim({ agent_id: 'ann' })).toBe('not_eligible');
    expect(run.claim({ agent_id: 'ann', principal: 'another' }).claimed).toBe(true);
  });

  test('with distinct_by principal, a new agent_id does not help', () => {
    const run = new Scenario(reviewed({ distinct_by: 'principal' }));
    run.work('a', {}, { agent_id: 'ann' });
    expect(run.claim({ agent_id: 'bob' })).toBe('not_eligible');
  });

  test('a review needs a verdict', () => {
    const run = new Scenario(reviewed({}));
    run.work('a');
    const claim = run.claim();
    expectRefusal(() => run.complete(claim, { verdict: 'fine' }), 'output.schema_violation');
    expect(run.complete(claim, { verdict: 'approved' }).run_status).toBe('completed');
  });
});

describe('schemas', () => {
  const needs = (field) => ({ type: 'object', required: [field] });

  test('an input that does not match starts nothing', () => {
    expectRefusal(() => new Scenario(oneStep({ input_schema: needs('topic') })), 'input.schema_violation');
  });

  test("the last step is held to its role's schema and the harness's, and keeps its lease to correct", () => {
    const run = new Scenario(
      oneStep({ roles: { worker: { output_schema: needs('a') } }, output_schema: needs('b') }),
    );
    const claim = run.claim();
    expect(claim.context.output_schema).toEqual({ type: 'object', allOf: [needs('a'), needs('b')] });
    expectRefusal(() => run.complete(claim, { a: 1 }), 'output.schema_violation');
    expectRefusal(() => run.complete(claim, { b: 1 }), 'output.schema_violation');
    expect(run.complete(claim, { a: 1, b: 1 }).run_status).toBe('completed');
  });

  test("an earlier step is not held to the harness's schema", () => {
    const run = new Scenario(
      harness({ a: 'task', b: 'task', done: 'end' }, 'a>b b>done', { output_schema: needs('b') }),
    );
    expect(run.work('a').context.output_schema).toBeNull();
  });
});
