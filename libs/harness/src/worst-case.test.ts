import { expect, test } from 'vitest';
import { readHarness } from './validation/validate.ts';
import { worstCaseOf } from './worst-case.ts';

const list = { type: 'object', properties: { some: { type: 'array', maxItems: 7 }, any: { type: 'array' } } };
const task = { type: 'agent_task', role: 'worker' };
const loop = (max_iterations) => ({ type: 'loop', config: { until: 'false', max_iterations } });
const children = (config) => ({ type: 'child_run', config: { harness: 'child', ...config } });

/** The nodes follow one another, and each loop goes back to the first. */
function worstOf(nodes, { budget = {}, reserve = undefined, edges = [] } = {}) {
  const keys = [...Object.keys(nodes), 'done'];
  const repeats = keys.filter((key) => nodes[key]?.type === 'loop');
  const { document, errors } = readHarness(
    JSON.stringify({
      key: 'it',
      input_schema: list,
      roles: { worker: { reserve, min_instances: 3, output_schema: list } },
      nodes: { ...nodes, done: { type: 'end' } },
      edges: [
        ...(edges.length > 0 ? edges : keys.slice(1).map((to, at) => ({ from: keys[at], to }))),
        ...repeats.map((from) => ({ from, to: keys[0], on: 'repeat' })),
      ],
      policies: { budget },
    }),
  );
  expect(errors).toEqual([]);
  return worstCaseOf(document);
}

test('loops, rounds and seats multiply, and each attempt costs its reserve', () => {
  const talk = { type: 'debate', role: 'worker', config: { max_rounds: 2 } };
  const tests = { type: 'command', config: { run: ['make'] } };
  const nodes = { task, inner: loop(2), talk, tests, outer: loop(5) };
  expect(worstOf(nodes, { reserve: { cost_usd: 0.1 } })).toEqual({ work_items: 45, cost_usd: 12 });
  expect(worstOf(nodes)).toEqual({ work_items: 45, cost_usd: null });
  expect(worstOf(nodes, { budget: { max_work_items: 9, max_cost_usd: 2 } })).toEqual({
    work_items: 9,
    cost_usd: 2,
  });
});

test('a harness without agents costs nothing', () => {
  expect(worstOf({ gate: { type: 'human_gate' }, again: loop(9) })).toEqual({ work_items: 0, cost_usd: 0 });
});

test.each([
  ['[1, input.any]', 2],
  ['input.some', 7],
  ['steps.task.output.some.filter(x, x > 1) + [1]', 8],
  ['input.any.slice(2, 5)', 3],
  ['input.some.slice(2, size(input.some))', 7],
  ['input.any', null],
  ['input.some[0]', null],
  ['input.some.join(",").split(",")', null],
])('the list %s has at most %s elements', (for_each, most) => {
  const each = { type: 'parallel_group', role: 'worker', config: { for_each } };
  expect(worstOf({ task, each }).work_items).toBe(most && most + 1);
});

test("a child counts as its node's budget, and one without may use all of its parent's", () => {
  const budget = { max_work_items: 10, max_cost_usd: 10 };
  const each = (config) => ({ each: children({ for_each: 'input.some', ...config }) });
  expect(worstOf(each({}))).toEqual({ work_items: null, cost_usd: null });
  expect(worstOf(each({ budget: { max_cost_usd: 2 } }))).toEqual({ work_items: null, cost_usd: 14 });
  expect(worstOf(each({ budget: { max_cost_usd: 2 } }), { budget })).toEqual({
    work_items: 70,
    cost_usd: 10,
  });
  expect(worstOf(each({ max_open: 1 }), { budget })).toEqual({ work_items: 10, cost_usd: 10 });
});

test('a child may use a budget that its parent uses at the same time', () => {
  const nodes = { fork: { type: 'parallel_group' }, task, child: children({}) };
  const edges = ['task', 'child'].flatMap((key) => [
    { from: 'fork', to: key },
    { from: key, to: 'done' },
  ]);
  expect(worstOf(nodes, { edges, budget: { max_work_items: 4 } }).work_items).toBe(5);
});

test('a figure too large to count is null', () => {
  expect(worstOf({ task, a: loop(1e9), b: loop(1e9) }).work_items).toBeNull();
});

test('a vote warns until an edge takes its tie', () => {
  const text = `key: it
roles: { r: {} }
nodes:
  talk: { type: debate, role: r, config: { deliberation_key: k } }
  vote: { type: vote, role: r, config: { deliberation_key: k } }
  done: { type: end }
edges:
  - { from: talk, to: vote }
  - { from: vote, to: done }
  - { from: vote, to: done, on: failed }
`;
  expect(readHarness(text).warnings).toMatchObject([{ code: 'vote.tie_unrouted', line: 5, column: 3 }]);
  expect(readHarness(text.replace('failed', 'undecided')).warnings).toEqual([]);
});
