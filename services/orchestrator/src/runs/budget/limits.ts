import {
  type Budget,
  type BudgetLimit,
  budgetLimits,
  type Failure,
  MICRO_USD,
  Refusal,
  type TreeUsage,
} from '@synod/contracts';
import type { Run } from '../state.ts';
import { activeMsAt } from './active-time.ts';

/** How each limit is measured. Amounts are whole numbers inside, `per` to the limit's own unit. */
const meters: Record<BudgetLimit, { per: number; used(run: Run, nowMs: number): number }> = {
  max_tokens: { per: 1, used: (run) => usageOf(run).tokens },
  max_cost_usd: { per: MICRO_USD, used: (run) => usageOf(run).cost_micro_usd },
  max_model_calls: { per: 1, used: (run) => usageOf(run).model_calls },
  max_duration_sec: { per: 1000, used: activeMsAt },
  max_work_items: { per: 1, used: (run) => usageOf(run).work_items },
  max_rounds: { per: 1, used: (run) => usageOf(run).rounds },
};

/** The run's own, with what its descendants have reported. */
export function usageOf({ usage, children, items, joins, unclaimed, debate_rounds }: Run): TreeUsage {
  const below = children.usage;
  return {
    tokens: usage.tokens + below.tokens,
    cost_micro_usd: usage.cost_micro_usd + below.cost_micro_usd,
    model_calls: usage.model_calls + below.model_calls,
    unreported: usage.unreported + below.unreported,
    work_items: items.length - joins - unclaimed + below.work_items,
    rounds: debate_rounds + below.rounds,
  };
}

/** The limits that work uses up as it goes, so that they can be known to be passed only afterwards. */
const runningLimits = ['max_tokens', 'max_cost_usd', 'max_model_calls', 'max_duration_sec'] as const;

/** Thrown from deep inside a step's rules, to fail the whole run. */
export class OverBudget extends Error {
  constructor(readonly failure: Failure) {
    super(failure.message);
  }
}

/** What is left of a limit, in whole inner units. Negative once it is passed. */
export function roomIn(run: Run, limit: BudgetLimit, nowMs: number = 0): number {
  const max = run.budget[limit];
  if (max === undefined) return Number.POSITIVE_INFINITY;
  const { per, used } = meters[limit];
  return Math.round(max * per) - used(run, nowMs);
}

export function budgetFailure(run: Run, limit: BudgetLimit, why: string, nowMs: number = 0): Failure {
  const max = run.budget[limit] ?? null;
  const used = meters[limit].used(run, nowMs) / meters[limit].per;
  return {
    code: 'budget.exceeded',
    message: `${why}: the run has used ${used} of its ${limit} of ${max}. Retry it with a higher budget to go on.`,
    details: { limit, max, used },
  };
}

export function overspending(run: Run, nowMs: number): Failure | undefined {
  const passed = runningLimits.find((limit) => roomIn(run, limit, nowMs) < 0);
  return passed && budgetFailure(run, passed, 'The budget is passed', nowMs);
}

/** Why no more work may start, if a limit is used up. */
export function exhaustion(run: Run, nowMs: number): Failure | undefined {
  const reached = runningLimits.find((limit) => roomIn(run, limit, nowMs) <= 0);
  return reached && budgetFailure(run, reached, 'No budget is left for more work', nowMs);
}

export function checkBudgetForItems(run: Run, count: number, nowMs: number): void {
  const failure =
    count > roomIn(run, 'max_work_items')
      ? budgetFailure(run, 'max_work_items', `There is no room for ${count} more`)
      : exhaustion(run, nowMs);
  if (failure && count > 0) throw new OverBudget(failure);
}

export function checkRoomForRound(run: Run): void {
  if (roomIn(run, 'max_rounds') < 1) {
    throw new OverBudget(budgetFailure(run, 'max_rounds', 'There is no room for another round'));
  }
}

/** The first moment at which the duration is passed, if the clock runs on from now. */
export function budgetEndsAt(run: Run, nowMs: number): number | undefined {
  const room = roomIn(run, 'max_duration_sec', nowMs);
  return Number.isFinite(room) ? nowMs + room + 1 : undefined;
}

export function budgetLeft(run: Run, nowMs: number): Record<string, number> {
  const set = budgetLimits.filter((limit) => run.budget[limit] !== undefined);
  return Object.fromEntries(
    set.map((limit) => [
      limit.replace('max_', ''),
      Math.max(0, roomIn(run, limit, nowMs)) / meters[limit].per,
    ]),
  );
}

function isAbove(asked: Budget, than: Budget, limit: BudgetLimit): boolean {
  return (asked[limit] ?? 0) > (than[limit] ?? Number.POSITIVE_INFINITY);
}

/** The limits that a start may set: those that are no looser than the version's. */
export function tighteningOf(version: Budget, asked: Budget): Budget {
  const kept = budgetLimits.filter((limit) => asked[limit] !== undefined && !isAbove(asked, version, limit));
  return Object.fromEntries(kept.map((limit) => [limit, asked[limit]]));
}

export function checkRaise(run: Run, asked: Budget, isBuilder: boolean): void {
  const version = run.harness.policies.budget;
  const raised = budgetLimits.find(
    (limit) => isAbove(asked, version, limit) && isAbove(asked, run.budget, limit),
  );
  if (raised === undefined || isBuilder) return;
  throw new Refusal(
    'auth.forbidden',
    `Raising ${raised} above the version's ${version[raised]} needs the role builder.`,
    'Ask someone who is both operator and builder to retry the run.',
    { limit: raised },
  );
}
