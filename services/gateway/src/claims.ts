import { type ClaimResult, claimWork, type Operation } from '@synod/contracts';

/** Such a call is heard out even if its caller has gone, since a lease may already be on its way to the gateway. */
export function isClaim(op: Operation, input: Record<string, unknown>): boolean {
  return op.name === claimWork.name || input.claim_next !== undefined;
}

/** The token of the lease that such a call was granted, if any. */
export function leaseIn(answer: unknown): string | undefined {
  return ((answer as { next?: ClaimResult }).next ?? (answer as ClaimResult)).lease_token;
}
