import { expect, test } from 'vitest';
import { Council } from '../../testing/council.ts';
import { harness, Scenario } from '../../testing/scenario.ts';

function finished() {
  const nodes = {
    first: 'task',
    each: { type: 'parallel_group', role: 'worker', config: { for_each: '[1, 2]', max_failures: 1 } },
    gate: 'human_gate',
    again: { type: 'loop', config: { max_iterations: 2 } },
    done: 'end',
  };
  const run = new Scenario(
    harness(nodes, 'first>each each>gate gate>again again>gate:repeat again>done again>done:exhausted'),
  );
  run.work('first', { text: 'a long answer' });
  run.fail(run.claim(), false);
  run.work('each', { text: 'another' });
  run.pass(5);
  run.decide('approve', { comment: 'Fine.' });
  run.pass(5);
  run.decide('approve');
  expect(run.view.status).toBe('completed');
  return run;
}

const endOf = (run, node) =>
  run.events.find((event) => event.type === 'StepCompleted' && event.node === node);

test('an output that the run has stored already is recorded by reference', () => {
  const run = finished();
  expect(JSON.stringify(run.events.filter(({ type }) => type === 'StepCompleted'))).not.toMatch(
    /a long answer|another/,
  );
  expect(
    run
      .replayedView()
      .steps.slice(0, 3)
      .map(({ output }) => output),
  ).toMatchObject([
    { text: 'a long answer' },
    { results: [null, { text: 'another' }], failures: [{ index: 0 }] },
    { decision: 'approve', comment: 'Fine.', subject: { each: { results: [null, { text: 'another' }] } } },
  ]);
});

test('the size of such an output is that of its JSON', () => {
  const { steps } = finished().replayed();
  expect(steps.map(({ output_bytes }) => output_bytes)).toEqual(
    steps.map(({ output }) => JSON.stringify(output).length),
  );
});

test("a replay gives the output and takes the way that were recorded, whatever today's rules say", () => {
  const run = new Scenario(
    harness({ a: 'task', b: 'task', c: 'task', done: 'end' }, 'a>b a>c:failed b>done c>done'),
  );
  run.work('a');
  Object.assign(endOf(run, 'a'), { next: ['c'], output: 'as decided', output_refs: undefined });
  const { events } = run.commits.at(-1);
  events.splice(events.indexOf(endOf(run, 'a')) + 1);

  const replayed = run.replayed();
  expect(replayed.steps[0].output).toBe('as decided');
  expect([...replayed.flow.ready()].map(({ node, runs }) => [node.key, runs])).toEqual([
    ['b', false],
    ['c', true],
  ]);
});

test.each([
  ['steps', finished],
  [
    'a council',
    () => new Council({ debate: { max_rounds: 1 } }).proposeAll().voteAll({ a: 'B', b: 'A', c: 'B' }),
  ],
])('what release 0.1.0 did not record of %s is made up for', (_name, start) => {
  const run = start();
  for (const event of run.events) {
    if (event.type === 'StepCompleted') delete event.output;
    for (const field of ['next', 'output_refs', 'sources', 'heads', 'clock_runs']) delete event[field];
  }
  const { view } = run;
  // That release's tallies had none.
  for (const { output } of [view, ...view.steps, ...run.events]) delete output?.standings;
  expect(run.replayedView()).toEqual({ ...view, status: 'completed' });
});

test('everything that a caller sends counts as the data of its run', () => {
  const text = 'é'.repeat(5000);
  const run = new Scenario(
    harness({ a: 'task', gate: 'human_gate', done: 'end' }, 'a>gate a>gate:failed gate>done'),
  );
  for (const send of [
    () => run.release(run.claim(), 0, text),
    () => run.fail(run.claim(), true, { error: text }),
    () => run.fail(run.claim(), false, { details: { text } }),
    () => run.decide('approve', { comment: text }),
  ]) {
    const before = run.run.data_bytes;
    send();
    expect(run.run.data_bytes - before).toBeGreaterThanOrEqual(10_000);
    run.pass(60);
  }
});
