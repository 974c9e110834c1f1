import type { Actor, Agent, Call, Role } from '@synod/contracts';

/** What a call says of the run or the lease that it is made for. */
export interface CallScope {
  lease_token?: string;
  work_item_id?: string;
  run_id?: string;
  team?: string;
}

export function hasLease<Input extends CallScope>(input: Input): input is Input & { lease_token: string } {
  return input.lease_token !== undefined;
}

/** Who makes an artifact or a plan, and for what. */
export interface Origin {
  actor: Actor;
  run_id: string | null;
  team?: string;
  work_item_id?: string;
}

/** The holder of a run's lease. */
export interface Holder {
  run_id: string;
  work_item_id: string;
  agent: Agent;
  team?: string;
  /** Who started its run. */
  started_by: string;
  /** Whether an id stands anywhere in its context. */
  isShown(id: string): boolean;
}

/** All that artifacts and the board know of runs, which in turn build on both. */
export interface Origins {
  /** Only the roles in `unleased` may make the thing without a lease. */
  of(call: Call, input: CallScope, unleased: readonly Role[]): Promise<Origin>;
  /** Lets in a call from a lease that changes nothing in its run, and renews the lease. */
  look<Answer>(
    call: Call,
    input: CallScope & { lease_token: string },
    see: (holder: Holder) => Answer,
  ): Promise<Answer>;
  /** Refuses with `not_found` if the run is no longer there. */
  checkRun(org: string, runId: string): Promise<void>;
  runOf(call: Call, leaseToken: string): string;
}
