import { jsonBytes } from '@synod/contracts';
import { expect, test } from 'vitest';
import { harness, Scenario } from '../../testing/scenario.ts';
import { stepView } from './run-view.ts';

const loop = (max_iterations) => ({ type: 'loop', config: { max_iterations } });
const transform = { type: 'transform', config: { expression: 'iteration' } };

test("a long run's view keeps its first and latest steps, and each node's last", () => {
  const nodes = {
    a: transform,
    again: loop(400),
    middle: transform,
    b: transform,
    more: loop(600),
    last: 'task',
    end: 'end',
  };
  const edges =
    'a>again again>a:repeat again>middle:exhausted middle>b b>more more>b:repeat more>last:exhausted last>end';
  const { view, run } = new Scenario(harness(nodes, edges)).goOn();
  const ids = run.steps.map(({ id }) => id);
  expect(view.steps_total).toBe(2002);
  expect(view.steps.map(({ step_id }) => step_id)).toEqual([
    ...ids.slice(0, 100),
    ...ids.slice(798, 801),
    ...ids.slice(-897),
  ]);
});

test('older errors are cut to keep a view small, and a step read alone has its own whole', () => {
  const nodes = { work: 'task', again: loop(6), end: 'end' };
  const scenario = new Scenario(
    harness(nodes, 'work>again work>again:failed again>work:repeat again>end:exhausted'),
  );
  const details = { log: 'x'.repeat(900_000) };
  while (scenario.open.length > 0) scenario.fail(scenario.claim(), false, { details });
  const failed = scenario.view.steps.filter(({ error }) => error);
  expect(failed.map(({ truncated }) => truncated ?? false)).toEqual([true, true, true, true, false, false]);
  expect(jsonBytes(scenario.view)).toBeLessThan(2_000_000);
  expect(stepView(scenario.run.steps[0]).error.details).toMatchObject(details);
});
