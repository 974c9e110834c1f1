import type { Budget, ChildReport, ChildStanding, TreeUsage } from '@synod/contracts';
import type { Child, Children } from '../state.ts';

/** The limits that a tree shares, and what each is measured by. */
export const sharedLimits = {
  max_tokens: 'tokens',
  max_cost_usd: 'cost_micro_usd',
  max_model_calls: 'model_calls',
  max_work_items: 'work_items',
  max_rounds: 'rounds',
} as const satisfies Partial<Record<keyof Budget, keyof TreeUsage>>;

export const NO_USAGE: TreeUsage = {
  tokens: 0,
  cost_micro_usd: 0,
  model_calls: 0,
  unreported: 0,
  work_items: 0,
  rounds: 0,
};
const measures = Object.keys(NO_USAGE) as (keyof TreeUsage)[];

export function plus(a: TreeUsage, b: TreeUsage, sign: 1 | -1 = 1): TreeUsage {
  const sum = { ...a };
  for (const measure of measures) sum[measure] += sign * b[measure];
  return sum;
}

export function noChildren(): Children {
  return {
    all: new Map(),
    live: new Set(),
    awaitingOrders: new Set(),
    areAbandoned: false,
    usage: NO_USAGE,
    reserved: NO_USAGE,
  };
}

/** A child that is being started or retried is at work already. */
export function standingOf({ report, retry }: Child): ChildStanding {
  return report && !retry ? report.standing : 'at_work';
}

export function isOver(standing: ChildReport['standing']): boolean {
  return standing === 'completed' || standing === 'failed' || standing === 'cancelled';
}
