import { openTestEnvironment } from '@synod/eventing/testing';
import { expect, test } from 'vitest';
import { Board } from '../../board/board.ts';
import { EffectDriver } from '../../effects/driver.ts';
import { harness, Scenario } from '../../testing/scenario.ts';
import { cancel } from '../engine/lifecycle.ts';
import { Runs, runTarget } from '../engine/runs.ts';
import { planOf } from '../nodes/flow-nodes.ts';
import { runEffects } from './effects.ts';

const APPLY = 'apply_plan_2';
const begin = () => [{ type: 'EffectStarted', effect_id: APPLY }];

/** A stored run whose plan is confirmed, and to which these decisions have been applied since. */
async function confirmed(...decisions) {
  const scenario = new Scenario(
    harness({ plan: 'task', tickets: 'create_flow_nodes', done: 'end' }, 'plan>tickets tickets>done'),
  );
  scenario.work('plan', { flow_nodes: [{ title: 'One' }, { title: 'Two' }] });
  scenario.decide('approve');
  for (const decision of decisions) scenario.when(decision);
  const env = await openTestEnvironment();
  const target = runTarget({ org: 'acme' }, scenario.run.id);
  const stream = { org: 'acme', category: 'run', key: target.key };
  await env.events.appendInOrder(
    scenario.commits.map(({ origin, events }) => ({
      ...stream,
      ...origin,
      schema_version: 2,
      id: `c${origin.version}`,
      events,
    })),
  );
  const board = new Board(env);
  const plan = { ...planOf(scenario.run, scenario.run.steps[1]), org: 'acme', run_id: scenario.run.id };
  return {
    board,
    applyAside: () => board.applyRunPlan({ ...plan, actor: { principal: 'x' } }),
    /** Each try is by a replica of its own. */
    attempt: (id) =>
      new EffectDriver(env).host(runEffects({ runs: new Runs(env), board: new Board(env) })).try(stream, id),
    look: (see) => new Runs(env).read(target, see),
    statuses: () => board.read('acme', ({ nodes }) => [...nodes.values()].map(({ node }) => node.status)),
  };
}

test('a plan that reached the board before a crash is not applied again, by any number of replicas', async () => {
  const { applyAside, attempt, look, statuses } = await confirmed(begin);
  const applied = await applyAside();
  await Promise.all([attempt(APPLY), attempt(APPLY)]);
  expect(await look((run) => run.output)).toEqual(applied);
  expect(await statuses()).toEqual(['todo', 'todo']);
});

test('a cancel keeps a plan off the board if no try has begun', async () => {
  const { attempt, look, statuses } = await confirmed((run) => cancel(run, null));
  await attempt(APPLY);
  expect(await statuses()).toEqual([]);
  expect(await look((run) => run.effects.size)).toBe(0);
});

test('a plan that a cancel came too late for is taken back, except for what somebody has taken up', async () => {
  const { board, applyAside, attempt, look, statuses } = await confirmed(begin, (run) => cancel(run, null));
  await attempt(APPLY);
  const [node_id] = (await applyAside()).node_ids;
  const decide = () => [{ type: 'NodeChanged', node_id, status: 'in_progress' }];
  await board.change({ org: 'acme', actor: { principal: 'x' }, decide, answer: () => {} });

  await attempt('undo_plan_2');
  expect(await statuses()).toEqual(['in_progress', 'cancelled']);
  expect(await look((run) => [run.status, run.effects.size])).toEqual(['cancelled', 0]);
});
