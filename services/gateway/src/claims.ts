import { type Call, type ClaimResult, claimWork, type Operation, releaseWork } from '@synod/contracts';
import { type Bus, callOperation } from '@synod/eventing';

/** Such a call is heard out even if its caller has gone, since a lease may already be on its way to the gateway. */
export function isClaim(op: Operation, input: Record<string, unknown>): boolean {
  return op.name === claimWork.name || input.claim_next !== undefined;
}

/** Gives back the item in an answer that nobody will see. Should this fail, the lease expires instead. */
export async function giveBack(bus: Bus, call: Call, answer: unknown): Promise<void> {
  const { lease_token } = (answer as { next?: ClaimResult }).next ?? (answer as ClaimResult);
  if (lease_token === undefined) return;
  const release = { ...call, operation: releaseWork.name };
  await callOperation(bus, releaseWork, { lease_token }, release).catch(() => {});
}
