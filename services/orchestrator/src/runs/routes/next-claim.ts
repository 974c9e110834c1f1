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
  runIdOf,
  type StayWish,
  workerClaimer,
} from '@synod/contracts';
import {
  Abort,
  Batcher,
  callMethod,
  callOperation,
  type Environment,
  endPoll,
  giveBackWork,
  onAbort,
  type Signals,
  written,
} from '@synod/eventing';
import { LRUCache } from 'lru-cache';
import type { Lease, Run } from '../state.ts';
import { answerOf, chooseItem, takeItem } from '../work/claim.ts';
import { type LeaseRef, newLeaseSecret } from '../work/lease-token.ts';

/** A completion does not wait long for a slow lease manager. */
const QUEUE_TIMEOUT_MS = 1000;
const BUSY_ORGS = 1000;

type Request = NonNullable<Input<typeof completeWork>['claim_next']>;

/**
 * A completion's `claim_next`. When no queued work would come first and its team is not held, the run's own next
 * item is granted in the completion's commit, which saves a write and the way through the lease manager.
 * Otherwise it is a plain claim.
 */
export class NextClaim {
  private readonly secret = newLeaseSecret();
  private choice: ReturnType<typeof chooseItem> = 'no_work';

  constructor(
    private readonly env: Environment,
    private readonly call: Call,
    private readonly request: Request,
    private readonly mayStayInRun: boolean,
  ) {}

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
      if (signals.gone.aborted) await giveBackWork(env.bus, call, granted.lease_token);
      return { ...granted, context: written(granted.context) };
    }
    const wait = request.wait_ms ? new Abort() : undefined;
    const signal = wait ?? signals.gone;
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
}

function claimerOf({ caller }: Call, request: Request, holder: string): Claimer {
  return workerClaimer(caller, { ...request, agent_id: request.agent_id ?? holder });
}

/** Asks the lease manager who may stay in their runs. The completions of an organisation that come together share a call. */
export class Stays {
  private readonly batchers: LRUCache<string, Batcher<StayWish, boolean>>;

  constructor({ bus }: Environment) {
    const ask = (org: string, wishes: StayWish[]): Promise<boolean[]> =>
      callMethod(bus, mayStayInRun, { org, wishes }, org, QUEUE_TIMEOUT_MS).then(
        ({ may_stay }) => may_stay,
        (error) => (isRefusal(error, 'unavailable') ? wishes.map(() => false) : Promise.reject(error)),
      );
    this.batchers = new LRUCache({
      max: BUSY_ORGS,
      memoMethod: (org) => new Batcher((wishes) => ask(org, wishes)),
    });
  }

  allows(call: Call, { lease_token }: LeaseRef, request: Request): Promise<boolean> | false {
    // Only the lease manager can tell whether a claim with a key is a repeat.
    if (request.work_item_id !== undefined || request.idempotency_key !== undefined) return false;
    const run_id = runIdOf(keyOf(lease_token) ?? '');
    const names_run = request.run_id !== undefined;
    if (names_run && request.run_id !== run_id) return false;
    return this.batchers
      .memo(call.caller.org)
      .add({ claimer: claimerOf(call, request, ''), run_id, names_run });
  }
}
