import { TEAMS_KEY, teamSpendId, teamSpendView, warnOfBudget } from '@synod/contracts';
import { handleMethod, serve } from '@synod/eventing';
import { openTestEnvironment, storeCommit } from '@synod/eventing/testing';
import { expect, onTestFinished, test } from 'vitest';
import { Budgets } from './budgets.ts';
import { Holds } from './holds.ts';

const DAY_MS = 86_400_000;

/** A team with a dollar for the period, of which it has spent 80 cents. */
async function given(period) {
  const env = await openTestEnvironment();
  const warnings = [];
  const noting = handleMethod(warnOfBudget, async ({ percents }) => ({ count: warnings.push(...percents) }));
  onTestFinished((await serve(env, 'orchestrator', [noting])).stop);
  const spend = (cost_micro_usd) => {
    const id = teamSpendId('red', period, env.clock.now());
    return env.views.put(teamSpendView, [
      { org: 'acme', id, sort: id, version: 1, body: { cost_micro_usd } },
    ]);
  };
  await spend(800_000);
  const team = { key: 'red', name: null, budget: { max_cost_usd: 1, period }, max_leases: null };
  const head = { org: 'acme', category: 'team', key: TEAMS_KEY, version: 1 };
  await storeCommit(env, head, [{ type: 'TeamSet', ...team }]);
  const holds = new Holds();
  const budgets = new Budgets(env, holds);
  onTestFinished((await budgets.start()).stop);
  await budgets.settled();
  const holdAfter = async (ms) => {
    env.clock.jump(ms);
    await env.clock.turn(500);
    return holds.explain('acme', 'red');
  };
  return { spend, holdAfter, warnings };
}

test.each([
  ['day', 1, '2030-01-02'],
  ['month', 31, '2030-02-01'],
])(
  'a team that has spent its budget for the %s is held until that turns, and warned anew',
  async (period, days, until) => {
    const { spend, holdAfter, warnings } = await given(period);
    expect(await holdAfter(0)).toBeUndefined();
    await spend(1_000_000);
    expect(await holdAfter(days * DAY_MS - 5000)).toEqual({
      reason: 'team_budget',
      message: `The team red has spent $1.00 of its $1.00 for the ${period}. It gets no work until ${until}T00:00:00.000Z, or until its budget is raised.`,
    });
    expect(await holdAfter(5000)).toBeUndefined();
    await spend(900_000);
    await holdAfter(0);
    await expect.poll(() => warnings, { interval: 1 }).toEqual([80, 100, 80]);
  },
);
