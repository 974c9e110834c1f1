import {
  type Call,
  type Claim,
  type Claimer,
  type ClaimResult,
  claimWork,
  type completeWork,
  type Input,
  isRefusal,
  keyOf,
  mayStayInRun,
  type RunEvent,
  releaseWork,
  runIdOf,
  workerClaimer,
} from '@synod/contracts';
import { callMethod, callOperation, type Environment, endPoll, type Signals } from '@synod/eventing';
import type { Lease, Run } from '../state.ts';
import { answerOf, chooseItem, takeItem } from '../work/claim.ts';
import { type LeaseRef, newLeaseSecret } from '../work/lease-token.ts';

/** A completion does not wait long for a slow lease manager. */
const QUEUE_TIMEOUT_MS = 1000;

type Request = NonNullable<Input<typeof completeWork>['claim_next']>;

/**
 * A completion's `claim_next`. When no queued work would come first and its team is not held, the run's own next
 * item is granted in the completion's commit, which saves a write and the way through the lease manager.
 * Otherwise it is a plain claim.
 */
export class NextClaim {
  private readonly secret = newLeaseSecret();
  private choice: ReturnType<typeof chooseItem> = 'no_work';

  private constructor(
    private readonly env: Environment,
    private readonly call: Call,
    private readonly request: Request,
    private readonly mayStayInRun: boolean,
  ) {}

  static async prepare(env: Environment, call: Call, lease: LeaseRef, request: Request): Promise<NextClaim> {
    return new NextClaim(env, call, request, await askToStay(env, call, lease, request));
  }

  /** For the state that the completion led to. */
  decide(run: Run, { agent }: Lease, nowMs: number): RunEvent[] {
    if (!this.mayStayInRun) return [];
    const claimer = claimerOf(this.call, this.request, agent.agent_id);
    const proposal = { claimer, lease_sec: this.request.lease_sec };
    this.choice = chooseItem(run, proposal, nowMs);
    return typeof this.choice === 'string' ? [] : takeItem(run, this.choice, proposal, this.secret, nowMs);
  }

  grantIn(run: Run): Claim | undefined {
    const answer = answerOf(run, this.choice, this.secret);
    return answer.claimed ? answer : undefined;
  }

  /** The completion is stored by now, so whatever stops the claim must not look like its failure. */
  async settle(granted: Claim | undefined, { agent }: Lease, signals: Signals): Promise<ClaimResult> {
    const { env, call, request } = this;
    if (granted) {
      if (signals.gone.aborted) await this.giveBack(granted);
      return granted;
    }
    const wait = request.wait_ms ? new AbortController() : undefined;
    const signal = wait?.signal ?? signals.gone;
    const claim = { ...request, agent_id: request.agent_id ?? agent.agent_id };
    try {
      const answer = callOperation(env.bus, claimWork, claim, call, { signal });
      if (wait) {
        onAbort(signals.interrupted(), async () => {
          if (!signals.gone.aborted) await endPoll(env.bus, { op: claimWork, input: claim, call }, answer);
          wait.abort();
        });
      }
      return await answer;
    } catch (error) {
      if (!isRefusal(error) && !signal.aborted) throw error;
      const cause = isRefusal(error)
        ? ` The next claim was refused with ${error.code}: ${error.message}`
        : '';
      return {
        claimed: false,
        reason: 'no_work',
        next_action: `Your result is stored.${cause} Call work.claim for more work.`,
      };
    }
  }

  /** Should this fail, the lease expires instead. */
  private async giveBack({ lease_token }: Claim): Promise<void> {
    const call = { ...this.call, operation: releaseWork.name };
    await callOperation(this.env.bus, releaseWork, { lease_token }, call).catch(() => {});
  }
}

function onAbort(signal: AbortSignal, action: () => void): void {
  if (signal.aborted) action();
  else signal.addEventListener('abort', action);
}

function claimerOf({ caller }: Call, request: Request, holder: string): Claimer {
  return workerClaimer(caller, { ...request, agent_id: request.agent_id ?? holder });
}

async function askToStay(
  { bus }: Environment,
  call: Call,
  { lease_token }: LeaseRef,
  request: Request,
): Promise<boolean> {
  // Only the lease manager can tell whether a claim with a key is a repeat.
  if (request.work_item_id !== undefined || request.idempotency_key !== undefined) return false;
  const run_id = runIdOf(keyOf(lease_token) ?? '');
  const names_run = request.run_id !== undefined;
  if (names_run && request.run_id !== run_id) return false;
  const { org } = call.caller;
  try {
    const asked = { org, claimer: claimerOf(call, request, ''), run_id, names_run };
    return (await callMethod(bus, mayStayInRun, asked, org, QUEUE_TIMEOUT_MS)).may_stay;
  } catch (error) {
    if (isRefusal(error, 'unavailable')) return false;
    throw error;
  }
}
