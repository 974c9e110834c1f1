import type { TaskUsage } from '@synod/contracts';
import { type Environment, erasedRow, fromStore, type Row, type View } from '@synod/eventing';
import { LRUCache } from 'lru-cache';
import type { Reachability } from './reachability.ts';

/** Far longer than an expiry takes to be recorded, even after an outage. */
const KEEP_PAST_EXPIRY_MS = 24 * 3_600_000;
/** Replicas' clocks differ by less. A time that lies further ahead is from before the clock was set back. */
const MOST_SKEW_MS = 30_000;
const REMEMBERED_LEASES = 100_000;

/** A lease on a work item, a task or a session, as it was granted. */
export interface LeaseTerms {
  /** Only a work item's lease has one. */
  id?: string;
  token_hash: string;
  lease_sec: number;
  expires_at_ms: number;
  timeout_at_ms?: number;
}

/** A holder's last word. A work item's may show its progress, and a task's the rest. */
export interface Heartbeat {
  at_ms: number;
  progress?: string | null;
  tail?: string;
  output_at_ms?: number | null;
  waiting_for?: string | null;
  usage?: TaskUsage;
}

/** Release 0.1.0 stored a work item's with `until_ms` in place of `at_ms`. */
type Stored = Partial<Heartbeat> & { until_ms?: number };

const ofWork: View<Stored> = { name: 'lease_renewals', filters: [] };
const ofJobs: View<Stored> = { name: 'job_pulses', filters: [] };

/** The one rule by which leases run out. After an outage, a holder gets one whole period to come back. */
export function expiryOf(
  { lease_sec }: Pick<LeaseTerms, 'lease_sec'>,
  heardAtMs: number,
  reachableSinceMs = 0,
): number {
  return Math.max(heardAtMs, reachableSinceMs) + lease_sec * 1000;
}

/** When a lease that lasts until `untilMs` ends, since no heartbeat outlasts the attempt's timeout. */
export function leaseEndOf({ timeout_at_ms }: Pick<LeaseTerms, 'timeout_at_ms'>, untilMs: number): number {
  return Math.min(untilMs, timeout_at_ms ?? untilMs);
}

/** Heartbeats are not events, but any replica must see them before it expires a lease. One row a lease. */
export class Heartbeats {
  /** The heartbeats that lie in the future, and when this replica first saw each. */
  private readonly ahead = new LRUCache<string, { at_ms: number; seenAtMs: number }>({
    max: REMEMBERED_LEASES,
  });

  constructor(
    private readonly env: Environment,
    private readonly reachability: Reachability,
  ) {}

  /** Resolves with the time at which the lease now ends. A call without `progress` keeps the last. */
  async renew(org: string, lease: LeaseTerms, shown: Omit<Heartbeat, 'at_ms'> = {}): Promise<number> {
    this.reachability.noteHeartbeat();
    const at_ms = this.env.clock.now();
    const [row] = await this.rowsOf(org, [lease]);
    const until_ms = leaseEndOf(lease, expiryOf(lease, at_ms));
    const id = rowIdOf(lease);
    const body = { ...shown, at_ms, until_ms, progress: shown.progress ?? row?.body.progress };
    const version = row ? versionAfter(row.version, heartbeatIn(row, lease).at_ms, at_ms) : at_ms;
    const renewed = { org, id, version, sort: id, body, discard_after_ms: until_ms + KEEP_PAST_EXPIRY_MS };
    await fromStore(this.env.log, this.env.views.put(viewOf(lease), [renewed]));
    return until_ms;
  }

  /** The grant counts as the first. */
  async last(org: string, lease: LeaseTerms): Promise<Heartbeat> {
    const [row] = await this.rowsOf(org, [lease]);
    return heartbeatIn(row, lease);
  }

  /** Each of one stream's leases with its last heartbeat. */
  async lastOfEach<Lease extends LeaseTerms>(
    org: string,
    leases: Lease[],
  ): Promise<{ lease: Lease; heartbeat: Heartbeat }[]> {
    const rows = await this.rowsOf(org, leases);
    return leases.map((lease, index) => ({ lease, heartbeat: heartbeatIn(rows[index], lease) }));
  }

  /** Of one stream's leases, and any that are still on their way. They would run out, but may hold a holder's words. */
  async erase(org: string, leases: LeaseTerms[]): Promise<void> {
    const nowMs = this.env.clock.now();
    const rows = await this.rowsOf(org, leases);
    const erased = leases.flatMap((lease, at) => {
      const isLongOver = !rows[at] && lease.expires_at_ms + KEEP_PAST_EXPIRY_MS < nowMs;
      const version = (rows[at]?.version ?? nowMs) + KEEP_PAST_EXPIRY_MS;
      return isLongOver ? [] : [erasedRow<Stored>({ org, id: rowIdOf(lease) }, version, nowMs)];
    });
    const [first] = leases;
    if (first) await fromStore(this.env.log, this.env.views.put(viewOf(first), erased));
  }

  /** When the lease runs out if nothing is heard after this heartbeat. */
  async expiry(lease: LeaseTerms, { at_ms }: Heartbeat): Promise<number> {
    const sinceMs = await this.reachability.since();
    const nowMs = this.env.clock.now();
    // The replica that granted it may be ahead of the one that heard from its holder.
    const grantedAtMs = isFromBeforeSetBack(grantTimeOf(lease), nowMs) ? 0 : grantTimeOf(lease);
    const heardAtMs = isFromBeforeSetBack(at_ms, nowMs) ? nowMs - this.silenceAfter(lease, at_ms) : at_ms;
    return expiryOf(lease, Math.max(grantedAtMs, heardAtMs), sinceMs);
  }

  /** A time in the future says nothing of a heartbeat's age, so it counts from when it was first seen. */
  private silenceAfter({ token_hash }: LeaseTerms, at_ms: number): number {
    const seenAtMs = this.env.clock.monotonic();
    const known = this.ahead.get(token_hash);
    if (known?.at_ms === at_ms) return Math.floor(seenAtMs - known.seenAtMs);
    this.ahead.set(token_hash, { at_ms, seenAtMs });
    return 0;
  }

  private async rowsOf(org: string, leases: LeaseTerms[]): Promise<(Row<Stored> | undefined)[]> {
    const [first] = leases;
    if (!first) return [];
    const refs = leases.map((lease) => ({ org, id: rowIdOf(lease) }));
    const rows = await fromStore(this.env.log, this.env.views.get(viewOf(first), refs));
    const byId = new Map(rows.map((row) => [row.id, row]));
    return refs.map(({ id }) => byId.get(id));
  }
}

function viewOf({ id }: LeaseTerms): View<Stored> {
  return id === undefined ? ofJobs : ofWork;
}

function rowIdOf({ id, token_hash }: LeaseTerms): string {
  return id ?? token_hash;
}

function grantTimeOf({ expires_at_ms, lease_sec }: LeaseTerms): number {
  return expires_at_ms - lease_sec * 1000;
}

function heartbeatIn(row: Row<Stored> | undefined, lease: LeaseTerms): Heartbeat {
  const { until_ms = lease.expires_at_ms, ...shown } = row?.body ?? {};
  return { at_ms: until_ms - lease.lease_sec * 1000, ...shown };
}

function isFromBeforeSetBack(atMs: number, nowMs: number): boolean {
  return atMs > nowMs + MOST_SKEW_MS;
}

/** Versions keep step with the time, so the latest heartbeat stays however writes overtake each other. */
function versionAfter(version: number, lastAtMs: number, nowMs: number): number {
  return version + (isFromBeforeSetBack(lastAtMs, nowMs) ? 1 : nowMs - lastAtMs);
}
