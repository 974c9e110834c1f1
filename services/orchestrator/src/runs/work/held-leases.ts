import type { RunStatus } from '@synod/contracts';
import type { LeaseTerms } from '../../liveness/heartbeats.ts';
import { activeMsAt } from '../budget/active-time.ts';
import { budgetLeft } from '../budget/limits.ts';
import { leaseOf } from '../lookup.ts';
import type { Lease, Run } from '../state.ts';

const BYTES_PER_LEASE = 512;

export type HeldLease = LeaseTerms & Pick<Lease, 'usage' | 'priced' | 'runner'> & { work_item_id: string };

/** All that a heartbeat needs of a run. It outlasts the run's state in memory, so a heartbeat needs no fold. */
export interface HeldLeases extends Pick<Run, 'clock'> {
  team?: string;
  status: RunStatus;
  /** As of when the run's clock last started or stopped. */
  budget_left: Record<string, number>;
  byTokenHash: Map<string, HeldLease>;
  bytes: number;
}

export function heldLeasesOf(run: Run): HeldLeases | undefined {
  if (run.leased.size === 0) return undefined;
  const byTokenHash = new Map<string, HeldLease>();
  for (const item of run.leased) {
    const { id, token_hash, lease_sec, expires_at_ms, timeout_at_ms, usage, priced, runner } = leaseOf(item);
    const terms = { id, token_hash, lease_sec, expires_at_ms, timeout_at_ms };
    byTokenHash.set(token_hash, { ...terms, usage, priced, runner, work_item_id: item.id });
  }
  const { status, clock } = run;
  const bytes = (1 + byTokenHash.size) * BYTES_PER_LEASE;
  return {
    team: run.created.team,
    status,
    clock,
    budget_left: budgetLeft(run, clock.since_ms),
    byTokenHash,
    bytes,
  };
}

/** Only the duration is used up while the stream stands still. */
export function budgetLeftAt(held: HeldLeases, nowMs: number): Record<string, number> {
  const { duration_sec } = held.budget_left;
  if (duration_sec === undefined) return held.budget_left;
  const leftMs = Math.round(duration_sec * 1000) - (activeMsAt(held, nowMs) - held.clock.active_ms);
  return { ...held.budget_left, duration_sec: Math.max(0, leftMs) / 1000 };
}
