import { limits } from '@synod/contracts';
import { openTestEnvironment } from '@synod/eventing/testing';
import { expect, test } from 'vitest';
import { Board } from './board.ts';
import { createNode, updateNode } from './nodes.ts';
import { boardAggregate } from './state.ts';

const plan = {
  org: 'acme',
  key: 'a'.repeat(24),
  run_id: `run_${'b'.repeat(24)}`,
  entries: [
    { title: 'Epic', key: 'epic' },
    { title: 'Part', parent: 'epic' },
  ],
  confirmed_by: ['approver'],
  actor: { principal: 'approver' },
};

test("a run's plan lands once, whichever replicas apply it and however often", async () => {
  const env = await openTestEnvironment();
  const replica = () => new Board(env);
  const answers = await Promise.all(
    [replica(), replica(), replica()].map((board) => board.applyRunPlan(plan)),
  );
  const again = await replica().applyRunPlan(plan);
  expect(answers).toEqual([again, again, again]);
  const board = await replica().read('acme', (state) => state);
  expect([...board.nodes.keys()]).toEqual(again.node_ids);
  expect([...board.plans.values()]).toMatchObject([
    { plan: { status: 'applied', confirmed_by: ['approver'], node_count: 2 } },
  ]);
});

test("a plan may refer only to the nodes of its own organisation's board", async () => {
  const board = new Board(await openTestEnvironment());
  const entries = [{ title: 'Next', depends_on: (await board.applyRunPlan(plan)).node_ids }];
  const invalid = { code: 'task_plan.invalid' };
  await expect(board.checkReferences('acme', entries)).resolves.toBeUndefined();
  await expect(board.checkReferences('other', entries)).rejects.toMatchObject(invalid);
  await expect(board.applyRunPlan({ ...plan, org: 'other', entries })).rejects.toMatchObject(invalid);
  expect(await board.read('other', ({ nodes, plans }) => nodes.size + plans.size)).toBe(0);
});

test('only open nodes fill a board', () => {
  const board = boardAggregate.initial();
  const apply = ([event]) => boardAggregate.evolve(board, event, { version: 1, at_ms: 0 });
  const create = (id, status?) => apply(createNode(board, id, { title: 'Node', status }));
  const mark = (node_id, status) => apply(updateNode(board, { node_id, status }));
  const full = expect.objectContaining({ code: 'limit.exceeded' });
  for (let place = 0; place < limits.board_nodes.max; place++) create(`n${place}`);
  expect(() => create('more')).toThrow(full);
  create('history', 'done');
  mark('n0', 'in_progress');

  mark('n0', 'done');
  mark('n1', 'cancelled');
  create('more');
  mark('n1', 'todo');
  expect(() => mark('n0', 'todo')).toThrow(full);
});
