import {
  budgetShortage,
  isRefusal,
  MICRO_USD,
  Refusal,
  SYSTEM_ACTOR,
  TEAMS_KEY,
  type Team,
  teamHold,
  teamSpendId,
  teamSpendView,
  type WaitingOn,
  warnOfBudget,
} from '@synod/contracts';
import { callMethod, type Environment, fromStore, handleMethod, type Route, sha256 } from '@synod/eventing';
import type { Teams } from './teams.ts';

/** What is explained is worth more than its explanation, so a slow lease manager does not hold it up. */
const HOLD_TIMEOUT_MS = 2000;

interface Parts {
  env: Environment;
  teams: Teams;
}

/** The dollars that each team with a budget has spent in its period, by key. */
export async function spentBy(
  env: Environment,
  org: string,
  teams: Team[],
  nowMs: number,
): Promise<Map<string, number>> {
  const sums = teams.flatMap(({ key, budget }) =>
    budget ? { key, id: teamSpendId(key, budget.period, nowMs) } : [],
  );
  if (sums.length === 0) return new Map();
  const rows = await fromStore(
    env.log,
    env.views.get(
      teamSpendView,
      sums.map(({ id }) => ({ org, id })),
    ),
  );
  const micros = new Map(rows.map((row) => [row.id, row.body.cost_micro_usd]));
  return new Map(sums.map(({ key, id }) => [key, (micros.get(id) ?? 0) / MICRO_USD]));
}

/** Refuses a new task or prompt of a team that has spent its budget. */
export async function checkTeamBudget(
  { env, teams }: Parts,
  org: string,
  team: string | undefined,
): Promise<void> {
  if (team === undefined) return;
  const settings = await teams.get(org, team);
  const { budget } = settings;
  if (!budget) return;
  const nowMs = env.clock.now();
  const used = (await spentBy(env, org, [settings], nowMs)).get(team) ?? 0;
  const shortage = budgetShortage(team, budget, used, nowMs);
  if (shortage === undefined) return;
  const details = { limit: 'team_budget', team, max: budget.max_cost_usd, used, period: budget.period };
  throw new Refusal('budget.exceeded', shortage, 'Ask an admin to raise it with team.put.', details);
}

/** Why the lease manager hands out none of a team's work, if that is so and it can be asked. */
export async function holdOn(
  env: Environment,
  org: string,
  team: string | undefined,
): Promise<WaitingOn | undefined> {
  if (team === undefined) return undefined;
  try {
    return (await callMethod(env.bus, teamHold, { org, team }, org, HOLD_TIMEOUT_MS)).hold;
  } catch (error) {
    if (isRefusal(error, 'unavailable')) return undefined;
    throw error;
  }
}

/** A warning's key derives from what it is about, so it is stored once however many replicas propose it. */
export function budgetRoutes({ teams }: Parts): Route[] {
  return [
    handleMethod(warnOfBudget, async ({ org, team, budget, from_ms, spent_usd, percents }) => {
      for (const percent of percents) {
        const key = sha256(
          JSON.stringify(['budget', team, budget.period, budget.max_cost_usd, from_ms, percent]),
        );
        await teams.repository.execute({
          org,
          key: TEAMS_KEY,
          actor: SYSTEM_ACTOR,
          idempotency: { key, fingerprint: key },
          decide: () => [{ type: 'BudgetWarned', team, budget, percent, spent_usd }],
          answer: () => ({}),
        });
      }
      return {};
    }),
  ];
}
