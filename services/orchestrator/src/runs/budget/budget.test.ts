import { describe, expect, test } from 'vitest';
import { Council } from '../../testing/council.ts';
import { expectRefusal, harness, Scenario } from '../../testing/scenario.ts';
import { budgetLeft } from './limits.ts';

const twoSteps = (budget, start = {}) =>
  new Scenario(harness({ a: 'task', b: 'task', done: 'end' }, 'a>b b>done', { policies: { budget } }), start);

function fanOut(budget, reserve, count) {
  const each = { type: 'parallel_group', role: 'worker', config: { for_each: 'input.list' } };
  const rest = { roles: { worker: { reserve } }, policies: { budget } };
  return new Scenario(harness({ each, done: 'end' }, 'each>done', rest), {
    input: { list: Array(count).fill(0) },
  });
}

const stoppedBy = (limit) => ({ status: 'failed', error: { code: 'budget.exceeded', details: { limit } } });

describe.each([
  ['max_tokens', 'tokens', 100, 1],
  ['max_cost_usd', 'cost_usd', 0.3, 0.000001],
  ['max_model_calls', 'model_calls', 4, 1],
])('%s', (limit, measure, max, unit) => {
  function spend(first, second) {
    const run = twoSteps({ [limit]: max });
    run.complete(run.claim(), {}, { [measure]: first });
    if (run.open.length > 0) run.complete(run.claim(), { kept: true }, { [measure]: second });
    return run;
  }

  test('a run may end below it or at it', () => {
    expect(spend(unit, max - 2 * unit).view.status).toBe('completed');
    expect(spend(unit, max - unit).view.status).toBe('completed');
  });

  test('a completion above it is stored, and a raised budget ends the run without more work', () => {
    const run = spend(unit, max);
    expect(run.view).toMatchObject(stoppedBy(limit));
    run.retry({ budget: { [limit]: max * 2 } });
    expect(run.view).toMatchObject({ status: 'completed', output: { kept: true }, usage: { work_items: 2 } });
  });

  test('no work opens once it is reached', () => {
    expect(spend(max, 0).view).toMatchObject({ ...stoppedBy(limit), usage: { work_items: 1 } });
  });

  test('a heartbeat above it stops the run', () => {
    const run = twoSteps({ [limit]: max });
    const claim = run.claim();
    run.report(claim, { [measure]: max });
    expect(budgetLeft(run.run, run.nowMs)).toEqual({ [measure]: 0 });
    expect(run.view.status).toBe('running');
    run.report(claim, { [measure]: max + unit });
    expect(run.view).toMatchObject(stoppedBy(limit));
  });
});

test('the usage of failed attempts counts', () => {
  const run = twoSteps({ max_tokens: 100 });
  for (const _ of [1, 2]) {
    const claim = run.claim();
    run.report(claim, { tokens: 50 });
    run.fail(claim);
  }
  expect(run.view).toMatchObject(stoppedBy('max_tokens'));
});

test.each([
  [3, 'completed'],
  [2, 'completed'],
  [1, 'failed'],
])('two work items under max_work_items %s: %s', (max_work_items, status) => {
  const run = twoSteps({ max_work_items });
  while (run.open.length > 0) run.complete(run.claim());
  expect(run.view).toMatchObject(status === 'failed' ? stoppedBy('max_work_items') : { status });
  expect(run.view.usage.work_items).toBeLessThanOrEqual(max_work_items);
});

test.each([
  [3, ['vote', 'vote', 'vote']],
  [2, ['vote', 'vote', 'vote']],
  [1, []],
])('two rounds under max_rounds %s', (max_rounds, open) => {
  const council = new Council({
    debate: { max_rounds: 2 },
    policies: { budget: { max_rounds } },
  }).proposeAll();
  if (max_rounds > 1) council.round('abc');
  else expect(council.view).toMatchObject({ ...stoppedBy('max_rounds'), usage: { rounds: 1 } });
  expect(council.open).toEqual(open);
});

test.each([
  [59.999, 'completed'],
  [60, 'completed'],
  [60.001, 'failed'],
])(
  '%s seconds under max_duration_sec 60: %s, however long it was queued or waited for a person',
  (seconds, status) => {
    const document = harness({ gate: 'human_gate', a: 'task', done: 'end' }, 'gate>a a>done', {
      policies: { budget: { max_duration_sec: 60 } },
    });
    const run = new Scenario(document);
    run.pass(1000);
    run.decide('approve');
    expect(run.events.at(-1).budget_ends_at_ms).toBe(run.nowMs + 60_001);
    const claim = run.claim({ lease_sec: 600 });
    run.pass(seconds);
    if (status === 'completed') run.complete(claim);
    expect(run.view).toMatchObject(status === 'failed' ? stoppedBy('max_duration_sec') : { status });
  },
);

test('of five claims at once, only those whose reserve fits are granted, and the rest wait for room', () => {
  const run = fanOut({ max_cost_usd: 1 }, { cost_usd: 0.4 }, 5);
  const [first, second, ...rest] = Array.from({ length: 5 }, () => run.claim());
  expect(rest).toEqual(['too_early', 'no_work', 'no_work']);
  run.report(first, { cost_usd: 0.3 });
  expect(run.claim()).toBe('no_work');
  run.complete(second, {}, { cost_usd: 0.1 });
  expect([run.claim().claimed, run.claim()]).toEqual([true, 'no_work']);
});

test('a reserve that cannot fit fails the run once no lease is out, and finished elements are kept', () => {
  const run = fanOut({ max_tokens: 100 }, { tokens: 60 }, 2);
  const first = run.claim();
  expect(run.claim()).toBe('too_early');
  run.complete(first, { n: 1 }, { tokens: 41 });
  expect(run.view).toMatchObject(stoppedBy('max_tokens'));
  run.retry({ budget: { max_tokens: 101 } });
  run.complete(run.claim(), { n: 2 });
  expect(run.view.output.results).toEqual([{ n: 1 }, { n: 2 }]);
  expect(run.replayedView()).toEqual(run.view);
});

test('a round that the budget stopped resumes with the seats that had completed', () => {
  const council = new Council({ policies: { budget: { max_tokens: 10 } } });
  const [a, b] = [council.seat('a'), council.seat('b')];
  council.propose(a, 'A');
  council.propose(b, 'lost');
  council.complete(a, {}, { tokens: 11 });
  council.retry({ budget: { max_tokens: 99 } });
  expect(council.open).toEqual(['debate', 'debate']);
  expect(council.seat('a')).toBe('already_seated');
  council.round('bc', (seat, agent) => council.propose(seat, agent));
  expect(council.record.proposals.map(({ summary }) => summary)).toEqual(['A', 'b', 'c']);
  expect(council.view.usage.rounds).toBe(1);
});

test("a start can only tighten the version's budget, and only a builder raises it", () => {
  const run = twoSteps(
    { max_tokens: 100, max_work_items: 5 },
    { budget: { max_tokens: 999, max_work_items: 1 } },
  );
  expect(run.view.budget).toEqual({ max_tokens: 100, max_work_items: 1 });
  run.complete(run.claim());
  expectRefusal(() => run.retry({ budget: { max_work_items: 6 } }, ['operator']), 'auth.forbidden');
  expectRefusal(() => run.retry({ step_id: run.view.steps[0].step_id }), 'state.conflict');
  run.retry({ budget: { max_work_items: 5 } }, ['operator']);
  expect(run.open).toEqual(['b']);
});
