import type { GrantedLease, RunEvent } from '@synod/contracts';
import { sha256 } from '@synod/eventing';
import { attemptOf, itemOf } from '../lookup.ts';
import type { Lease, Run } from '../state.ts';
import { expireLease } from './attempts.ts';
import { isTimedOut, leaseTokenOf } from './lease-token.ts';

export function leaseNamedBy(run: Run, { work_item_id, lease_number }: GrantedLease): Lease {
  const lease = itemOf(run, work_item_id).leases[lease_number - 1];
  if (!lease) throw new Error(`${work_item_id} has no lease ${lease_number}.`);
  return lease;
}

/** Only a token's hash is stored, so a repeated claim gets a new token, and the first one stops working. */
export function reissue(run: Run, lease: Lease, secret: string, nowMs: number): RunEvent[] {
  if (lease.ended) return [];
  if (isTimedOut(lease, nowMs)) return expireLease(run, lease, 'timed_out', nowMs);
  return [
    {
      type: 'LeaseReissued',
      ...attemptOf(lease),
      token_hash: sha256(leaseTokenOf(lease.item, secret)),
      expires_at_ms: nowMs + lease.lease_sec * 1000,
    },
  ];
}
