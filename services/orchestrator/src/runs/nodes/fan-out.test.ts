import { expect, test } from 'vitest';
import { harness, Scenario } from '../../testing/scenario.ts';

function fanOut(items, config = {}) {
  const each = { type: 'parallel_group', role: 'worker', config: { for_each: 'input.items', ...config } };
  return new Scenario(harness({ each, done: 'end' }, 'each>done'), { input: { items } });
}

test('results come in input order, whatever order they are made in', () => {
  const run = fanOut(['a', 'b', 'c'], { prompt: '{{ index }}: {{ item }}' });
  const claims = [run.claim(), run.claim(), run.claim()];
  expect(claims.map(({ context }) => context.prompt)).toEqual(['0: a', '1: b', '2: c']);
  for (const claim of claims.reverse()) run.complete(claim, { of: claim.context.item });
  expect(run.view.output).toEqual({ results: [{ of: 'a' }, { of: 'b' }, { of: 'c' }], failures: [] });
});

test('no more than max_concurrency items are open at once', () => {
  const run = fanOut([1, 2, 3], { max_concurrency: 2 });
  const [first] = [run.claim(), run.claim()];
  expect(run.claim()).toBe('no_work');
  run.complete(first);
  expect(run.claim().context.item).toBe(3);
});

test('an empty list is done at once', () => {
  expect(fanOut([]).view.output).toEqual({ results: [], failures: [] });
});

test('what is not a list fails the step', () => {
  expect(fanOut('abc').view.error.code).toBe('expression.failed');
});

test('a list past the limit on work items fails the step before any opens', () => {
  const run = fanOut(Array(10_001).fill(0));
  expect(run.view).toMatchObject({
    error: { details: { limit: 'run_work_items' } },
    usage: { work_items: 0 },
  });
});

test('a tolerated failure leaves null in its place', () => {
  const run = fanOut([1, 2], { max_failures: 1 });
  run.fail(run.claim(), false);
  run.work('each', { ok: true });
  expect(run.view.output).toMatchObject({
    results: [null, { ok: true }],
    failures: [{ index: 0, error: { code: 'work.failed' } }],
  });
});

test('one failure too many fails the step, and a retry repeats only the elements without a result', () => {
  const run = fanOut([1, 2, 3]);
  run.work('each', { kept: true });
  run.fail(run.claim(), false);
  expect([run.view.status, run.open]).toEqual(['failed', []]);
  run.retry();
  expect([run.work('each').context.item, run.work('each').context.item]).toEqual([2, 3]);
  expect(run.view.output).toEqual({ results: [{ kept: true }, {}, {}], failures: [] });
});
