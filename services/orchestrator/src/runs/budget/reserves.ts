import { type Failure, microUsd, type RunEvent, type TreeUsage, type Usage } from '@synod/contracts';
import { leaseOf, workOf } from '../lookup.ts';
import type { Run, Step, WorkItem } from '../state.ts';
import { budgetFailure, OverBudget, roomIn } from './limits.ts';

const measures = { max_tokens: 'tokens', max_cost_usd: 'cost_micro_usd' } as const;
type ReservedLimit = keyof typeof measures;
const reservedLimits = Object.keys(measures) as ReservedLimit[];

function reserveOf(step: Step): Pick<Usage, 'tokens' | 'cost_micro_usd'> {
  const isJoining = step.join !== undefined && !step.join.completion;
  const { tokens = 0, cost_usd = 0 } = (isJoining ? undefined : workOf(step).role.reserve) ?? {};
  return { tokens, cost_micro_usd: microUsd(cost_usd) };
}

/** Each lease that is out, and each live child, holds back what it has not reported of its reserve. */
export function reservedIn(run: Run, measure: keyof TreeUsage): number {
  let reserved = run.children.reserved[measure];
  if (measure !== 'tokens' && measure !== 'cost_micro_usd') return reserved;
  for (const item of run.leased)
    reserved += Math.max(0, reserveOf(item.step)[measure] - leaseOf(item).usage[measure]);
  return reserved;
}

/** How many more leases of a step a limit has room for. */
function leasesThatFit(run: Run, step: Step, limit: ReservedLimit): number {
  const measure = measures[limit];
  const each = reserveOf(step)[measure];
  const room = roomIn(run, limit);
  if (each === 0 || !Number.isFinite(room)) return Number.POSITIVE_INFINITY;
  return Math.floor((room - reservedIn(run, measure)) / each);
}

/** The limit that has no room for another lease of this step. */
export function blockingLimit(run: Run, step: Step): ReservedLimit | undefined {
  return reservedLimits.find((limit) => leasesThatFit(run, step, limit) < 1);
}

/** Takes a step's items off offer, so that claimers wait to be woken instead of asking again and again. */
export function holdItems(step: Step, isOffered: (item: WorkItem) => boolean): RunEvent[] {
  return [...step.live].filter(isOffered).map(({ id }) => ({ type: 'WorkItemHeld', work_item_id: id }));
}

/** With no lease out and no live child, room for a reserve that does not fit will never be freed. */
export function reserveFailure(run: Run, step: Step): Failure | undefined {
  const blocking = run.leased.size + run.children.live.size === 0 ? blockingLimit(run, step) : undefined;
  return blocking && budgetFailure(run, blocking, `The reserve for "${step.node.key}" does not fit`);
}

/** Offers as many of a step's held items as now fit. */
export function releaseHeld(run: Run, step: Step): RunEvent[] {
  if (step.held.size === 0) return [];
  const failure = reserveFailure(run, step);
  if (failure) throw new OverBudget(failure);
  const leased = [...run.leased].filter((item) => item.step === step).length;
  const offered = step.live.size - step.held.size - leased;
  const room = Math.min(...reservedLimits.map((limit) => leasesThatFit(run, step, limit))) - offered;
  if (room <= 0) return [];
  return [...step.held]
    .slice(0, room)
    .map(({ id, available_at_ms }) => ({ type: 'WorkItemRequeued', work_item_id: id, available_at_ms }));
}
