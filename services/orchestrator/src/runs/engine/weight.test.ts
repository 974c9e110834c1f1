import { openTestEnvironment } from '@synod/eventing/testing';
import { expect, test, vi } from 'vitest';
import { harness, Scenario } from '../../testing/scenario.ts';
import { chooseItem, takeItem } from '../work/claim.ts';
import { completeItem } from '../work/completion.ts';
import { contextOf } from '../work/context.ts';
import { Runs, runTarget } from './runs.ts';

const MEGABYTE = 'x'.repeat(1_000_000);
const actor = { principal: 'fleet' };

/** A run with 18 MB of outputs and `next` open, which others as large have pushed out of the cache. */
async function crowdedOut() {
  const nodes = {
    first: 'task',
    more: 'task',
    again: { type: 'loop', config: { max_iterations: 17 } },
    next: 'task',
    last: 'task',
    done: { type: 'end', config: { output: 'steps.first.output.text.substring(0, 5)' } },
  };
  const scenario = new Scenario(
    harness(
      nodes,
      'first>more more>again again>more:repeat again>next again>next:exhausted next>last last>done',
    ),
  );
  scenario.work('first', { text: `first${MEGABYTE}` });
  for (let pass = 1; pass <= 17; pass++) scenario.work('more', { pass, text: MEGABYTE });

  const env = await openTestEnvironment();
  const runs = new Runs(env);
  for (const org of ['acme', 'b', 'c', 'd']) {
    const target = runTarget({ org }, scenario.run.id);
    const stream = { org, category: 'run', key: target.key, schema_version: 2 };
    await env.events.appendInOrder(
      scenario.commits.map(({ origin, events }) => ({
        ...stream,
        ...origin,
        id: `${org}${origin.version}`,
        events,
      })),
    );
    await runs.read(target, () => {});
  }

  const read = vi.spyOn(env.events, 'read');
  const target = runTarget({ org: 'acme' }, scenario.run.id);
  const proposal = { claimer: { ...actor, agent_id: 'ada', capabilities: [] }, lease_sec: 60 };
  const leaseIn = (run) => [...run.leased][0].leases.at(-1);
  return {
    replays: () => read.mock.calls.filter(([, afterVersion]) => afterVersion === 0).length,
    look: (see) => runs.read(target, see),
    claim: () =>
      runs.change(target, {
        actor,
        decide: (run, nowMs) => takeItem(run, chooseItem(run, proposal, nowMs), proposal, 'secret', nowMs),
        answer: (run) => contextOf(run, leaseIn(run)),
      }),
    complete: () =>
      runs.change(target, {
        actor,
        decide: (run, nowMs) => completeItem(run, leaseIn(run), {}, nowMs),
        answer: () => {},
      }),
  };
}

test('a large run that was pushed out of the cache is replayed only for a command that reads an old output', async () => {
  const { claim, complete, look, replays } = await crowdedOut();
  expect((await claim()).predecessors.more.pass).toBe(17);
  await complete();
  await claim();
  expect(replays()).toBe(0);

  await complete();
  expect(replays()).toBe(1);
  expect(await look((run) => [run.status, run.output])).toEqual(['completed', 'first']);
});
