import { microUsd } from './money.ts';
import type { TeamBudget } from './operations/teams.ts';
import { isoTime } from './time.ts';

const WARNING_PERCENTS = [80, 100];

/** The calendar day or month that a time lies in, in UTC. */
export function periodOf(period: TeamBudget['period'], atMs: number): { from_ms: number; until_ms: number } {
  const at = new Date(atMs);
  const [year, month, day] = [at.getUTCFullYear(), at.getUTCMonth(), at.getUTCDate()];
  return period === 'day'
    ? { from_ms: Date.UTC(year, month, day), until_ms: Date.UTC(year, month, day + 1) }
    : { from_ms: Date.UTC(year, month), until_ms: Date.UTC(year, month + 1) };
}

/** In whole millionths, as spend is summed, so that 80 cents are 80% of a dollar. */
function hasReached({ max_cost_usd }: TeamBudget, spentUsd: number, percent: number): boolean {
  return microUsd(spentUsd) * 100 >= microUsd(max_cost_usd) * percent;
}

/** The percentages of a budget to warn of. A team that has spent nothing needs no warning, even with a budget of 0. */
export function thresholdsReached(budget: TeamBudget, spentUsd: number): number[] {
  return WARNING_PERCENTS.filter((percent) => spentUsd > 0 && hasReached(budget, spentUsd, percent));
}

const dollars = new Intl.NumberFormat('en-US', {
  style: 'currency',
  currency: 'USD',
  maximumFractionDigits: 4,
});

function describeSpend(team: string, { max_cost_usd, period }: TeamBudget, spentUsd: number): string {
  return `The team ${team} has spent ${dollars.format(spentUsd)} of its ${dollars.format(max_cost_usd)} for the ${period}.`;
}

/** Why a team gets no more work, if it has spent its budget. */
export function budgetShortage(
  team: string,
  budget: TeamBudget,
  spentUsd: number,
  nowMs: number,
): string | undefined {
  if (!hasReached(budget, spentUsd, 100)) return undefined;
  const until = isoTime(periodOf(budget.period, nowMs).until_ms);
  return `${describeSpend(team, budget, spentUsd)} It gets no work until ${until}, or until its budget is raised.`;
}
