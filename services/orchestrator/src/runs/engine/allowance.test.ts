import { limits } from '@synod/contracts';
import { costSoFar } from '@synod/harness';
import { expect, test } from 'vitest';
import { harness, Scenario } from '../../testing/scenario.ts';
import { cancel } from './lifecycle.ts';

const input = { xs: Array.from({ length: 150 }, (_, index) => index) };
const costly = 'input.xs.map(a, input.xs.filter(b, b == a).size()).size()';

function looping(expression, max_iterations, rest = {}, side = 'task') {
  const nodes = {
    fork: 'parallel_group',
    side,
    count: { type: 'transform', config: { expression } },
    again: { type: 'loop', config: { max_iterations } },
    done: 'end',
  };
  const edges = 'fork>side fork>count count>again again>count:repeat again>done:exhausted side>done';
  return new Scenario(harness(nodes, edges, rest), { input });
}

/** The cost of the dearest of the commits that it takes to start a run and bring it to rest. */
function dearestCommit(start) {
  let before = costSoFar();
  const run = start();
  let dearest = costSoFar() - before;
  while (run.run.effects.has('continue')) {
    before = costSoFar();
    run.settle('continue');
    dearest = Math.max(dearest, costSoFar() - before);
  }
  return { run, dearest };
}

test('a costly loop goes on in further commits, and comes to the same end', () => {
  const { run, dearest } = dearestCommit(() => looping(costly, 40));
  expect(run.commits.length).toBeGreaterThan(2);
  expect(dearest).toBeLessThan(2_000_000);
  expect(run.work('side') && run.view).toMatchObject({ status: 'completed', output: { count: 150 } });
  expect(run.passesOf('count')).toHaveLength(40);
  expect(run.replayedView()).toEqual(run.view);
});

test('so does a fan-out with a costly prompt', () => {
  const config = { for_each: 'input.xs.filter(x, x < 40)', prompt: `{{ ${costly} }}` };
  const document = harness(
    { each: { type: 'parallel_group', role: 'worker', config }, done: 'end' },
    'each>done',
  );
  const { run, dearest } = dearestCommit(() => new Scenario(document, { input }));
  expect(dearest).toBeLessThan(2_000_000);
  expect(run.open).toHaveLength(40);
});

test('cheap steps and large values count too', () => {
  expect(looping('1', 5000).events.length).toBeLessThan(2500);
  const config = { for_each: 'input.xs', prompt: 'x'.repeat(100_000) };
  const document = harness(
    { each: { type: 'parallel_group', role: 'worker', config }, done: 'end' },
    'each>done',
  );
  expect(new Scenario(document, { input }).open.length).toBeLessThan(50);
});

test('between its commits, a run is running and can be cancelled', () => {
  const run = looping(costly, 1700);
  expect(run.view.status).toBe('running');
  expect(run.replayed().effects.has('continue')).toBe(true);
  run.when((state) => cancel(state, null));
  expect(run.view.status).toBe('cancelled');
  expect(run.run.effects.size).toBe(0);
});

test('a run that waits for nobody still passes its max_duration_sec', () => {
  const run = looping(costly, 1700, { policies: { budget: { max_duration_sec: 5 } } });
  run.pass(6);
  expect(run.goOn().view.error).toMatchObject({ code: 'budget.exceeded' });
});

test("a command's arguments together may cost what one expression may", () => {
  const command = { type: 'command', config: { run: Array(200).fill(`{{ ${costly} }}`) } };
  const before = costSoFar();
  const run = new Scenario(harness({ command, done: 'end' }, 'command>done'), {
    input,
    workspace: { project: 'shop', ref: 'HEAD' },
  });
  expect(run.view.error).toMatchObject({ details: { limit: 'expression_cost' } });
  expect(costSoFar() - before).toBeLessThan(2 * limits.expression_cost.max);
});

test('a run waits for a person only once its other branches have come to rest', () => {
  const run = looping(costly, 40, {}, 'human_gate');
  expect(run.view.status).toBe('running');
  expect(run.goOn().view.status).toBe('waiting_for_user');
});
