import { type Call, releaseWork } from '@synod/contracts';
import type { Bus } from './ports/bus.ts';
import { callOperation } from './rpc.ts';

/** Releases a work item whose claimer will never hear of it. Should this fail, the lease expires instead. */
export async function giveBackWork(bus: Bus, call: Call, lease_token: string): Promise<void> {
  const release = { ...call, operation: releaseWork.name };
  await callOperation(bus, releaseWork, { lease_token }, release).catch(() => {});
}
