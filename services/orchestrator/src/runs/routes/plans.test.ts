import { openTestEnvironment } from '@synod/eventing/testing';
import { expect, test } from 'vitest';
import { Board } from '../../board/board.ts';
import { harness, Scenario } from '../../testing/scenario.ts';
import { Runs, runTarget } from '../engine/runs.ts';
import { plansToApply } from '../nodes/flow-nodes.ts';
import { applyPlans } from './plans.ts';

test('a plan that reached the board before a crash is not applied again, by any number of replicas', async () => {
  const scenario = new Scenario(
    harness({ plan: 'task', tickets: 'create_flow_nodes', done: 'end' }, 'plan>tickets tickets>done'),
  );
  scenario.work('plan', { flow_nodes: [{ title: 'One' }, { title: 'Two' }] });
  scenario.decide('approve');
  const env = await openTestEnvironment();
  const target = runTarget('acme', scenario.run.id);
  const stream = { org: 'acme', category: 'run', key: target.key, schema_version: 1 };
  await env.events.appendInOrder(
    scenario.commits.map(({ origin, events }) => ({
      ...stream,
      ...origin,
      id: `c${origin.version}`,
      events,
    })),
  );

  const [plan] = plansToApply(scenario.run);
  const applied = await new Board(env).applyRunPlan({
    ...plan,
    org: 'acme',
    run_id: scenario.run.id,
    actor: { principal: 'x' },
  });
  const replicas = [1, 2].map(() => ({ runs: new Runs(env), board: new Board(env) }));
  await Promise.all(replicas.map((replica) => applyPlans(replica, target)));

  expect(await new Runs(env).read(target, (run) => run.output)).toEqual(applied);
  expect(await new Board(env).read('acme', ({ nodes }) => nodes.size)).toBe(2);
});
