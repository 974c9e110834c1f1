import { type Environment, fromStore, type View } from '@synod/eventing';
import type { Lease } from '../runs/state.ts';
import { endOf } from '../runs/work/lease-token.ts';

/** Far longer than an expiry takes to be recorded, even after an outage. */
const KEEP_PAST_EXPIRY_MS = 24 * 3_600_000;

export interface Renewal {
  until_ms: number;
  progress: string | null;
}

const leaseRenewals: View<Renewal> = { name: 'lease_renewals', filters: [] };

/** Heartbeats are not events, but any replica must see them before it expires a lease. One row a lease. */
export class Renewals {
  constructor(private readonly env: Environment) {}

  /** Resolves with the time at which the lease now ends. A call without `progress` keeps the last. */
  async renew(org: string, lease: Lease, progress?: string): Promise<number> {
    const until_ms = endOf(lease, this.env.clock.now() + lease.lease_sec * 1000);
    const shown = progress ?? (await this.of(org, [lease])).get(lease.id)?.progress ?? null;
    const row = {
      org,
      id: lease.id,
      version: until_ms,
      sort: lease.id,
      body: { until_ms, progress: shown },
      discard_after_ms: until_ms + KEEP_PAST_EXPIRY_MS,
    };
    await fromStore(this.env.log, this.env.views.put(leaseRenewals, [row]));
    return until_ms;
  }

  /** By lease id, for those that have been renewed. */
  async of(org: string, leases: Lease[]): Promise<Map<string, Renewal>> {
    if (leases.length === 0) return new Map();
    const refs = leases.map(({ id }) => ({ org, id }));
    const rows = await fromStore(this.env.log, this.env.views.get(leaseRenewals, refs));
    return new Map(rows.map(({ id, body }) => [id, body]));
  }
}
