import { type Budget, MICRO_USD, microUsd, type TreeUsage } from '@synod/contracts';
import { budgetFailure, OverBudget, roomIn } from '../budget/limits.ts';
import { reservedIn } from '../budget/reserves.ts';
import type { Run } from '../state.ts';
import { NO_USAGE, sharedLimits } from './state.ts';

const shared = Object.entries(sharedLimits) as [keyof typeof sharedLimits, keyof TreeUsage][];

/** What a child's budget still holds back in its parent. */
export function reserveLeftOf(reserve: Budget | undefined, used: TreeUsage = NO_USAGE): TreeUsage {
  if (!reserve) return NO_USAGE;
  const left = { ...NO_USAGE };
  for (const [limit, measure] of shared) {
    const max = reserve[limit] ?? 0;
    left[measure] = Math.max(0, (limit === 'max_cost_usd' ? microUsd(max) : max) - used[measure]);
  }
  return left;
}

/**
 * The limits for a child beyond its reserve: what its parent has left, on top of what it has `used` itself.
 * Undefined while it must wait for others to give back what they do not use.
 */
export function shareOf(
  run: Run,
  node: string,
  reserve: Budget | undefined,
  used: TreeUsage = NO_USAGE,
): { left?: Budget } | undefined {
  const needed = reserveLeftOf(reserve, used);
  let left: Budget | undefined;
  for (const [limit, measure] of shared) {
    if (run.budget[limit] === undefined) continue;
    const reserved = reservedIn(run, measure);
    const free = roomIn(run, limit) - reserved;
    const hasReserve = reserve?.[limit] !== undefined;
    // A child may need no work item and no round, so only spending that is used up stops it.
    const least = Number(reserved > 0 || (limit !== 'max_work_items' && limit !== 'max_rounds'));
    if (free < (hasReserve ? needed[measure] : least)) {
      // Failing the run would cancel the children that have their share, so they finish first.
      if (reserved > 0 || run.children.live.size > 0) return undefined;
      throw new OverBudget(budgetFailure(run, limit, `There is no room for another child of "${node}"`));
    }
    if (!hasReserve)
      left = { ...left, [limit]: (used[measure] + free) / (limit === 'max_cost_usd' ? MICRO_USD : 1) };
  }
  return { left };
}
