import { numberOf, Refusal, randomHex } from '@synod/contracts';
import { sha256 } from '@synod/eventing';
import type { Lease, LeaseEnd, Run, WorkItem } from '../state.ts';

/** What a call from a lease says about which one it is. */
export interface LeaseRef {
  lease_token: string;
  work_item_id?: string;
}

export function newLeaseSecret(): string {
  return randomHex(20);
}

/** The token starts like its item's id, so it leads to the run and the item without a lookup. */
export function leaseTokenOf(item: WorkItem, secret: string): string {
  return `${item.id.replace('work', 'lease')}_${secret}`;
}

const lossMessages: Record<LeaseEnd | 'unknown', string> = {
  expired: 'The lease expired.',
  timed_out: "The attempt ran past the step's timeout.",
  released: 'The lease was released.',
  failed: 'The attempt was reported as failed.',
  completed: 'The work item was already completed under this lease.',
  withdrawn: 'The work item was withdrawn, because its round, its step or its run ended.',
  unknown: 'No lease has this token.',
};

export function leaseLost(reason: LeaseEnd | 'unknown'): Refusal {
  return new Refusal(
    'lease.lost',
    lossMessages[reason],
    'Stop working on this item, and call work.claim for another.',
    { reason },
  );
}

/** The lease that a token was issued for, current or not. */
export function findLease(run: Run, ref: LeaseRef): Lease {
  const hash = sha256(ref.lease_token);
  const lease = run.items[numberOf(ref.lease_token) - 1]?.leases.findLast(
    ({ token_hash }) => token_hash === hash,
  );
  if (!lease) throw leaseLost('unknown');
  if (ref.work_item_id !== undefined && ref.work_item_id !== lease.item.id) {
    throw new Refusal(
      'input.invalid',
      `The lease_token is for ${lease.item.id}, not for this work_item_id.`,
      'Pass the two from one claim, or leave work_item_id out.',
    );
  }
  return lease;
}

/** A lease that is past its expiry still holds until that is recorded: nobody else can have its item before. */
export function checkCurrent(lease: Lease, nowMs: number): Lease {
  if (lease.ended) throw leaseLost(lease.ended);
  if (isTimedOut(lease, nowMs)) throw leaseLost('timed_out');
  return lease;
}

export function currentLease(run: Run, ref: LeaseRef, nowMs: number): Lease {
  return checkCurrent(findLease(run, ref), nowMs);
}

export function isTimedOut(lease: Pick<Lease, 'timeout_at_ms'>, nowMs: number): boolean {
  return lease.timeout_at_ms !== undefined && nowMs >= lease.timeout_at_ms;
}
