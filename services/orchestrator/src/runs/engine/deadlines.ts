import type { RunEvent } from '@synod/contracts';
import { leaseEndOf } from '../../liveness/heartbeats.ts';
import { isOverdue } from '../approvals/approvals.ts';
import { budgetEndsAt } from '../budget/limits.ts';
import { leaseOf } from '../lookup.ts';
import type { Lease, Run } from '../state.ts';
import { expireLease } from '../work/attempts.ts';
import { isTimedOut } from '../work/lease-token.ts';
import { react } from './react.ts';

/** What is known of leases beyond the events. */
export interface Liveness {
  /** Just before the lookup. A lease that runs out later may have been renewed since. */
  judgedAtMs: number;
  /** By lease id, for each lease whose heartbeats were looked up: when it runs out. */
  expiries: ReadonlyMap<string, number>;
}

/** The leases that would be over by now, were it not for heartbeats. */
export function leasesPastGrant(run: Run, nowMs: number): Lease[] {
  return [...run.leased].map(leaseOf).filter((lease) => lease.expires_at_ms <= nowMs);
}

/** Deadlines may fire twice, late or early, so finding nothing due is routine. */
export function applyDueDeadlines(run: Run, liveness: Liveness, nowMs: number): RunEvent[] {
  const events: RunEvent[] = [];
  // The clock may have been set back since, and an expiry must not be recorded at a time before it was due.
  const silentUntilMs = Math.min(liveness.judgedAtMs, nowMs);
  for (const lease of [...run.leased].map(leaseOf)) {
    const isSilent = silentUntilMs >= (liveness.expiries.get(lease.id) ?? Number.POSITIVE_INFINITY);
    if (isTimedOut(lease, nowMs)) events.push(...expireLease(run, lease, 'timed_out', nowMs));
    else if (isSilent) events.push(...expireLease(run, lease, 'expired', nowMs));
  }
  for (const approval of run.pending) {
    if (isOverdue(approval, nowMs)) {
      events.push({ type: 'ApprovalClosed', approval_id: approval.view.approval_id, status: 'expired' });
    }
  }
  // Steps and budgets mind their own time, once the run is looked at.
  return events.length > 0 ? events : react(run, nowMs);
}

/** When the run, step, work item or approval with this id next needs looking at, if ever. */
export function dueAtOf(run: Run, id: string, liveness: Liveness, nowMs: number): number | null {
  if (id === run.id) return (run.clock.runs ? budgetEndsAt(run, nowMs) : null) ?? null;
  for (const step of run.running)
    if (step.id === id) return run.pause ? null : (step.behaviour.dueAt?.(step) ?? null);
  for (const item of run.leased) {
    if (item.id !== id) continue;
    const lease = leaseOf(item);
    return leaseEndOf(lease, liveness.expiries.get(lease.id) ?? lease.expires_at_ms);
  }
  for (const approval of run.pending) if (approval.view.approval_id === id) return approval.expires_at_ms;
  return null;
}
