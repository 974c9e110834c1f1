import { randomUUID } from 'node:crypto';
import { type Claim, claimHarnessWork, offersOf, projectTeamsOf, releaseWork } from '@synod/contracts';
import { insist, isTransient } from '../connection/connection.ts';
import { keepPolling, POLL_WAIT_MS } from '../connection/polling.ts';
import { holdJob, isOverloaded } from '../jobs.ts';
import type { Runner } from '../runner.ts';
import { carryOutAttempt } from './attempt.ts';
import { Delays } from './setbacks.ts';

/** Takes the work items of runs whenever a slot is free, until the runner drains. Given `only`, it takes one and aborts that. */
export function takeHarnessWork(runner: Runner, only?: AbortController): Promise<void> {
  const { connection, profile, slots } = runner;
  const { draining: signal, claimsOverdue } = runner.stopping;
  const delays = new Delays();
  const request = {
    runner: profile.name,
    offers: offersOf(profile),
    project_teams: projectTeamsOf(profile),
    capabilities: profile.capabilities,
    lease_sec: Math.ceil(profile.lease_sec),
    wait_ms: POLL_WAIT_MS,
  };
  // Kept until a claim is answered, so that a lost answer strands no item.
  let idempotency_key = randomUUID();
  return keepPolling(runner.log, only ? AbortSignal.any([signal, only.signal]) : signal, async () => {
    if (isOverloaded(runner)) return false;
    await slots.vacancy(signal);
    if (signal.aborted) return false;
    const answer = await connection
      .call(claimHarnessWork, { ...request, idempotency_key }, { signal: claimsOverdue })
      .catch((error: unknown) => {
        if (!isTransient(error)) idempotency_key = randomUUID();
        throw error;
      });
    idempotency_key = randomUUID();
    if (!answer.claimed) return false;
    const claim = answer as Claim;
    // A task may have taken the slot during the wait. Another runner can then start the item sooner.
    if (slots.free > 0)
      holdJob(runner, claim.work_item_id, (slot) => carryOutAttempt(runner, claim, slot, delays));
    else await insist(() => connection.call(releaseWork, { lease_token: claim.lease_token }), signal);
    only?.abort();
    return true;
  });
}
