import { describe, expect, test } from 'vitest';
import { harness, Scenario } from '../../testing/scenario.ts';

const condition = (expression) => ({ type: 'condition', config: { expression } });
const loop = (max_iterations, until = undefined) => ({
  type: 'loop',
  config: { max_iterations, ...(until && { until }) },
});
const transform = (expression) => ({ type: 'transform', config: { expression } });

describe('joins and skips', () => {
  test('a join runs after a condition has picked one of its branches', () => {
    const run = new Scenario(
      harness(
        { pick: condition('true'), a: 'task', b: 'task', join: 'task', done: 'end' },
        'pick>a:true pick>b:false a>join b>join join>done',
      ),
    );
    run.work('a');
    expect(run.passesOf('b')).toEqual(['skipped']);
    expect(run.open).toEqual(['join']);
  });

  test('a join of branches of different length runs once, after both', () => {
    const run = new Scenario(
      harness(
        { fork: 'parallel_group', a: 'task', b: 'task', c: 'task', join: 'task', done: 'end' },
        'fork>a fork>b b>c a>join c>join join>done',
      ),
    );
    run.work('a', { from: 'a' });
    run.work('b');
    expect(run.open).toEqual(['c']);
    run.work('c', { from: 'c' });
    expect(run.work('join').context.predecessors).toEqual({ a: { from: 'a' }, c: { from: 'c' } });
    expect(run.passesOf('join')).toEqual(['done']);
    expect(run.view.status).toBe('completed');
  });

  test('a failed step follows its failed edge, and the next agent is told why', () => {
    const run = new Scenario(
      harness({ a: 'task', mend: 'task', done: 'end' }, 'a>done a>mend:failed mend>done'),
    );
    run.fail(run.claim(), false);
    expect(run.work('mend').context.feedback).toEqual([
      { node: 'a', outcome: 'failed', message: 'It broke.' },
    ]);
    expect(run.view.status).toBe('completed');
  });
});

describe('loops', () => {
  test("a join in a loop runs each iteration, on that iteration's results", () => {
    const run = new Scenario(
      harness(
        { head: 'task', a: 'task', b: 'task', join: 'task', again: loop(2), done: 'end' },
        'head>a head>b a>join b>join join>again again>head:repeat again>done:exhausted',
      ),
    );
    for (const pass of [1, 2]) {
      run.work('head');
      run.work('a', { pass });
      expect(run.open).toEqual(['b']);
      run.work('b', { pass });
      expect(run.work('join').context.predecessors).toEqual({ a: { pass }, b: { pass } });
    }
    expect(run.view.status).toBe('completed');
  });

  test('a loop in a loop starts its count anew, and its sibling runs once for each outer pass', () => {
    const run = new Scenario(
      harness(
        {
          a: transform('iteration'),
          b: transform('iteration'),
          inner: loop(3),
          c: transform('iteration'),
          outer: loop(2),
          done: 'end',
        },
        'a>b b>inner inner>b:repeat inner>c:exhausted c>outer outer>a:repeat outer>done:exhausted',
      ),
    );
    const outputs = (node) => run.view.steps.filter((step) => step.node === node).map(({ output }) => output);
    expect(outputs('b')).toEqual([1, 2, 3, 1, 2, 3]);
    expect(outputs('c')).toEqual([1, 2]);
    expect(run.view.status).toBe('completed');
  });

  test('two loops may share a head', () => {
    const run = new Scenario(
      harness(
        { head: transform('1'), inner: loop(2), outer: loop(3), done: 'end' },
        'head>inner inner>head:repeat inner>outer:exhausted outer>head:repeat outer>done:exhausted',
      ),
    );
    expect(run.passesOf('head')).toHaveLength(6);
    expect(run.view.status).toBe('completed');
  });

  test('from the second pass, the head sees its own draft and what fed the loop node', () => {
    const run = new Scenario(
      harness(
        { plan: 'task', write: 'task', check: 'task', again: loop(3, 'steps.check.output.ok'), done: 'end' },
        'plan>write write>check check>again again>write:repeat again>done',
      ),
    );
    run.work('plan', { goal: 1 });
    expect(run.work('write').context.predecessors).toEqual({ plan: { goal: 1 } });
    run.work('check', { ok: false });
    expect(run.work('write').context.predecessors).toEqual({
      plan: { goal: 1 },
      check: { ok: false },
      write: {},
    });
  });

  test('a loop that runs out with no exhausted edge fails the run', () => {
    const run = new Scenario(
      harness(
        { a: transform('1'), again: loop(2, 'false'), done: 'end' },
        'a>again again>a:repeat again>done',
      ),
    );
    expect(run.passesOf('again')).toEqual(['repeat', 'exhausted']);
    expect(run.view).toMatchObject({ status: 'failed', error: { code: 'loop.exhausted' } });
  });

  const withBreak = harness(
    {
      head: 'parallel_group',
      slow: 'task',
      probe: 'task',
      stop: condition('steps.probe.output.stop'),
      again: loop(5),
      after: 'task',
      done: 'end',
    },
    'head>slow head>probe probe>stop stop>after:true stop>again:false slow>again again>head:repeat again>done:exhausted after>done',
  );

  test('an exit that is not taken leaves its target waiting until the loop ends', () => {
    const run = new Scenario(withBreak);
    run.work('probe', { stop: false });
    run.work('slow');
    expect(run.passesOf('after')).toEqual([]);
  });

  test('a break cancels the rest of the body', () => {
    const run = new Scenario(withBreak);
    const slow = run.claim({ node: 'slow' });
    run.work('probe', { stop: true });
    expect(run.passesOf('slow')).toEqual(['cancelled']);
    expect(() => run.complete(slow)).toThrow(expect.objectContaining({ details: { reason: 'withdrawn' } }));
    run.work('after');
    expect(run.view.status).toBe('completed');
  });

  test('loops that wait for nobody stop at the limit on steps', () => {
    const run = new Scenario(
      harness(
        { head: 'parallel_group', inner: loop(1000), outer: loop(1000), done: 'end' },
        'head>inner inner>head:repeat inner>outer:exhausted outer>head:repeat outer>done:exhausted',
      ),
    );
    expect(run.goOn().run.error).toMatchObject({ code: 'limit.exceeded', details: { limit: 'run_steps' } });
  });
});

describe('ends', () => {
  const failing = { type: 'end', config: { status: 'failed', message: 'No: {{ input.why }}' } };

  test('of ends that are ready together, a failing one wins', () => {
    const run = new Scenario(harness({ fork: 'parallel_group', a: 'end', z: failing }, 'fork>a fork>z'), {
      input: { why: 'late' },
    });
    expect(run.view.error).toMatchObject({ code: 'run.failed', message: 'No: late' });
  });

  test('otherwise the lowest key wins', () => {
    const end = (output) => ({ type: 'end', config: { output } });
    const run = new Scenario(
      harness({ fork: 'parallel_group', b: end('"b"'), a: end('"a"') }, 'fork>b fork>a'),
    );
    expect(run.view.output).toBe('a');
  });

  test('the first end withdraws the work and approvals that are still open', () => {
    const run = new Scenario(
      harness(
        { fork: 'parallel_group', a: 'task', b: 'task', gate: 'human_gate', x: 'end', y: 'end' },
        'fork>a fork>b fork>gate a>x b>y gate>y',
      ),
    );
    run.work('a', { first: true });
    expect(run.view).toMatchObject({ status: 'completed', output: { first: true }, approvals: [] });
    expect([run.passesOf('b'), run.passesOf('gate'), run.open]).toEqual([['cancelled'], ['cancelled'], []]);
  });

  test("several predecessors make the run's output a map by key", () => {
    const run = new Scenario(
      harness(
        { fork: 'parallel_group', a: transform('1'), b: transform('2'), done: 'end' },
        'fork>a fork>b a>done b>done',
      ),
    );
    expect(run.view.output).toEqual({ a: 1, b: 2 });
  });

  test('a final output that no agent could correct fails the run at the end', () => {
    const run = new Scenario(
      harness({ a: transform('{"n": "one"}'), done: 'end' }, 'a>done', {
        output_schema: { type: 'object', properties: { n: { type: 'number' } } },
      }),
    );
    expect(run.view.error.code).toBe('output.schema_violation');
  });
});

describe('expressions', () => {
  test.each([
    ['a missing field', 'input.missing'],
    ['a condition that is no boolean', 'input.text'],
  ])('%s fails the step', (_name, expression) => {
    const run = new Scenario(
      harness({ pick: condition(expression), done: 'end' }, 'pick>done:true pick>done:false'),
      { input: { text: 'yes' } },
    );
    expect(run.view).toMatchObject({
      status: 'failed',
      error: { code: 'expression.failed', details: { node: 'pick' } },
    });
  });

  test('a value that wraps itself in a loop stops at the limit on nesting', () => {
    const run = new Scenario(
      harness(
        { wrap: transform('[steps.wrap.output]'), again: loop(500), done: 'end' },
        'wrap>again again>wrap:repeat again>done:exhausted',
      ),
    );
    expect(run.view.error).toMatchObject({ code: 'limit.exceeded', details: { limit: 'nesting_levels' } });
  });
});
