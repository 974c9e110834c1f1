import { expect, test } from 'vitest';
import { expectRefusal, harness, Scenario } from '../../testing/scenario.ts';
import { ownerOf } from '../steps/effects.ts';
import { planOf } from './flow-nodes.ts';

const plansToApply = (run) => [...run.effects.values()].map((effect) => planOf(run, ownerOf(run, effect)));

const flow_nodes = [
  { title: 'One', key: 'one' },
  { title: 'Two', depends_on: ['one'] },
];

function planned(gate = {}) {
  const nodes = {
    plan: 'task',
    gate: { type: 'human_gate', config: gate },
    tickets: 'create_flow_nodes',
    done: 'end',
  };
  return new Scenario(harness(nodes, 'plan>gate gate>tickets tickets>done'));
}

test('the planner is shown the shape of an entry, and a bad or missing plan keeps its lease', () => {
  const run = planned();
  const claim = run.claim();
  expect(claim.context.flow_node_schema.required).toEqual(['title']);
  const cyclic = [{ title: 'One', key: 'one', depends_on: ['one'] }];
  expectRefusal(() => run.complete(claim, { flow_nodes: cyclic }), 'task_plan.invalid');
  expectRefusal(() => run.complete(claim, {}), 'task_plan.invalid');
  expect(run.complete(claim, { flow_nodes }).run_status).toBe('waiting_for_user');
});

test('a gate that showed exactly the plan confirms it', () => {
  const run = planned();
  run.work('plan', { flow_nodes });
  expect(plansToApply(run.run)).toEqual([]);
  run.decide('approve');
  expect(plansToApply(run.run)).toMatchObject([{ entries: flow_nodes, confirmed_by: ['pat'] }]);
});

test.each(['approve', 'reject'])(
  'after a gate that showed less, the node asks for itself: %s',
  (decision) => {
    const run = planned({ subject: '[steps.plan.output.flow_nodes[0]]' });
    run.work('plan', { flow_nodes });
    run.decide('approve');
    expect(run.view.approvals).toMatchObject([{ node: 'tickets', subject: { flow_nodes } }]);
    run.decide(decision);
    expect(plansToApply(run.run)).toHaveLength(decision === 'approve' ? 1 : 0);
    expect(run.view.error?.code).toBe(decision === 'approve' ? undefined : 'approval.rejected');
  },
);

test('the nearest ancestor that has flow_nodes gives the plan, and with none the step fails', () => {
  const document = harness(
    { far: 'task', near: 'task', tickets: 'create_flow_nodes', done: 'end' },
    'far>near near>tickets tickets>done',
  );
  const found = new Scenario(document);
  found.work('far', { flow_nodes });
  found.work('near');
  expect(found.view.approvals).toMatchObject([{ subject: { flow_nodes } }]);

  const none = new Scenario(document);
  none.work('far');
  none.work('near');
  expect(none.view.error.code).toBe('task_plan.invalid');
});
