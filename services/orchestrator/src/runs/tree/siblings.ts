import { type ChildCounts, countPullRequests, type Json } from '@synod/contracts';
import type { Child, Siblings, Step } from '../state.ts';
import { standingOf } from './state.ts';

export function newSiblings(step: Step, elements: Json[]): Siblings {
  return {
    step,
    elements,
    latest: elements.map(() => undefined),
    toStart: new Set(elements.keys()),
    started: new Set(),
    at_work: new Set(),
    waiting: new Set(),
    waiting_for_user: new Set(),
    completed: new Set(),
    failed: new Set(),
    newlyFailed: new Set(),
    cost_micro_usd: 0,
  };
}

/** For a retry. The earlier step keeps its counts as they were. */
export function takeOver(step: Step, earlier: Siblings): Siblings {
  const siblings = { ...newSiblings(step, earlier.elements), cost_micro_usd: earlier.cost_micro_usd };
  for (const child of earlier.latest) {
    if (!child) continue;
    const standing = standingOf(child);
    const hasFailed = standing === 'failed' || standing === 'cancelled';
    child.siblings = siblings;
    child.oldFailure = hasFailed ? { retries: child.report?.retries ?? 0, isTried: false } : undefined;
    siblings.latest[child.index] = child;
    sortIn(child);
  }
  return siblings;
}

/** Puts a child into the sets that it now belongs to. */
export function sortIn(child: Child): void {
  const { siblings, index, report, oldFailure } = child;
  if (siblings.latest[index] !== child) return;
  const { at_work, waiting, waiting_for_user, completed, failed, newlyFailed, toStart, started } = siblings;
  for (const set of [at_work, waiting, waiting_for_user, completed, failed, newlyFailed]) set.delete(child);
  if (report) started.add(index);

  const standing = standingOf(child);
  const hasFailed = standing === 'failed' || standing === 'cancelled';
  const isOld = oldFailure !== undefined && oldFailure.retries === report?.retries;
  const isToRetry = standing === 'failed' && isOld && !oldFailure.isTried;
  if (hasFailed && !report?.rejected && (child.isAbandoned || isToRetry)) {
    toStart.add(index);
    return;
  }
  toStart.delete(index);
  siblings[hasFailed ? 'failed' : standing].add(child);
  if (hasFailed && !isOld) newlyFailed.add(child);
}

export function liveCountOf({ at_work, waiting, waiting_for_user }: Siblings): number {
  return at_work.size + waiting.size + waiting_for_user.size;
}

export function countsOf(siblings: Siblings): ChildCounts {
  const { elements, latest, started, waiting_for_user, completed, failed } = siblings;
  const pullRequests = latest.flatMap((child) => child?.report?.pull_request ?? []);
  return {
    total: elements.length,
    started: started.size,
    waiting_for_user: waiting_for_user.size,
    completed: completed.size,
    failed: failed.size,
    ...(pullRequests.length > 0 && { pull_requests: countPullRequests(pullRequests) }),
  };
}
