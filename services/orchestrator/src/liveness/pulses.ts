import type { TaskUsage } from '@synod/contracts';
import { type Environment, fromStore, type View } from '@synod/eventing';
import type { Reachability } from './reachability.ts';

/** Far longer than an expiry takes to be recorded, even after an outage. */
const KEEP_MS = 24 * 3_600_000;

export interface JobLease {
  token_hash: string;
  lease_sec: number;
  expires_at_ms: number;
}

/** A runner's last word on a job that it holds. Only a task's has more than the time. */
export interface Pulse {
  at_ms: number;
  tail: string;
  output_at_ms: number | null;
  waiting_for: string | null;
  usage?: TaskUsage;
}

export function barePulse(at_ms: number): Pulse {
  return { at_ms, tail: '', output_at_ms: null, waiting_for: null };
}

/** After an outage, a holder gets one whole lease period to come back. */
export async function expiryOf(lease: JobLease, pulse: Pulse, reachability: Reachability): Promise<number> {
  return Math.max(pulse.at_ms, await reachability.since()) + lease.lease_sec * 1000;
}

const pulses: View<Pulse> = { name: 'job_pulses', filters: [] };

/** Heartbeats are not events, but any replica must see them. One row a lease. */
export class Pulses {
  constructor(private readonly env: Environment) {}

  note(org: string, { token_hash: id }: JobLease, body: Pulse): Promise<void> {
    const row = { org, id, version: body.at_ms, sort: id, body, discard_after_ms: body.at_ms + KEEP_MS };
    return fromStore(this.env.log, this.env.views.put(pulses, [row]));
  }

  /** The grant counts as the first. */
  async last(org: string, lease: JobLease): Promise<Pulse> {
    const [row] = await fromStore(this.env.log, this.env.views.get(pulses, [{ org, id: lease.token_hash }]));
    return row?.body ?? barePulse(lease.expires_at_ms - lease.lease_sec * 1000);
  }
}
