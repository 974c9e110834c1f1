import type { PinnedVersion } from './children.ts';
import type { Claimer } from './eligibility.ts';
import type { Caller } from './identity.ts';
import type { JsonObject } from './json.ts';
import { type Method, method } from './method.ts';
import type { Call, ServiceName } from './operation.ts';
import type { RunFilter } from './operations/many-runs.ts';
import type { RunStatus, WaitingOn } from './operations/runs.ts';
import type { TeamBudget } from './operations/teams.ts';
import type { Claim, NoClaimReason } from './operations/work.ts';
import type { Reach } from './teams.ts';

export interface PublishedVersion {
  harness_id: string;
  harness_key: string;
  version_id: string;
  version: number;
  /** Set if an approver published it. */
  by_approver?: boolean;
  /** A valid harness document. */
  document: JsonObject;
  /** For a root that has `child_run` nodes. */
  tree?: PinnedVersion[];
}

export interface WantedVersion {
  org: string;
  starter: Omit<Caller, 'org'>;
  team?: string;
  harness_id?: string;
  version_id?: string;
  version?: number;
}

export type ResolvedVersion = PublishedVersion & { team?: string };

/**
 * The version that a run would start from: the one with this id or number, or else the live one. Refuses with
 * `not_found`, `version.not_published`, `state.conflict`, or `auth.forbidden` if `starter` may not start it. The
 * same goes for each harness that it may start in turn, and for their tree with `child.cycle` or `limit.exceeded`.
 * It also settles the run's `team`. An answer with `rests_on` holds for as long as that harness stream stays there.
 */
export const resolveVersion = method<
  WantedVersion,
  ResolvedVersion & { rests_on?: { key: string; version: number } }
>('builder', 'resolve_version');

export interface LeaseProposal {
  call: Call;
  claimer: Claimer;
  lease_sec: number;
  run_id: string;
  /** Left out, the orchestrator picks the run's oldest item that the claimer may take. */
  work_item_id?: string;
  /** The claimer did not ask for this very item, so if it is taken, the run's next will do. */
  or_next?: boolean;
  /** The run's team is at its budget or its cap, so nothing may be granted. */
  is_held?: boolean;
  /** Stored with the grant, and only with one. */
  idempotency?: { key: string; fingerprint: string };
}

/** What a claim's idempotency key stands for. `lease_number` counts the item's leases from 1. */
export type GrantedLease = { work_item_id: string; lease_number: number };

export type LeaseAnswer =
  | Claim
  | {
      claimed: false;
      /** `taken`: the proposed item is leased or over. `too_early`: it is backing off. `repeated`: its key has a lease. */
      reason: NoClaimReason | 'taken' | 'too_early' | 'repeated';
    };

/** The lease manager proposes a match, and the orchestrator decides. */
export const proposeLease = method<LeaseProposal, LeaseAnswer>('orchestrator', 'propose_lease');

/** Gives a lease a new token, unless it has ended. `was_worked`: its holder completed or failed it. */
export const reissueLease = method<
  GrantedLease & { call: Call },
  Claim | { claimed: false; was_worked: boolean }
>('orchestrator', 'reissue_lease');

/** Applies what is due, and answers when to ask again about `id`: a heartbeat may have moved its deadline. */
export const fireDeadline = method<{ org: string; run_id: string; id: string }, { due_at_ms: number | null }>(
  'orchestrator',
  'fire_deadline',
);

/** Tries an effect if it is due, and answers when to ask again: never, once it is settled. */
export const tryEffect = method<
  { org: string; category: string; key: string; effect_id: string },
  { due_at_ms: number | null }
>('orchestrator', 'try_effect');

/** Who is waiting for work or has lately asked for it, so that a run can say why it is not moving. */
export const recentClaimers = method<{ org: string; run_id: string }, { claimers: Claimer[] }>(
  'leases',
  'recent_claimers',
);

export interface StayWish {
  claimer: Claimer;
  run_id: string;
  names_run: boolean;
}

/**
 * Whether each claimer may be given an item of the run that it has just worked for, past the queue: its team is not
 * held, and unless it asked for that very run, no queued work would come first.
 */
export const mayStayInRun = method<{ org: string; wishes: StayWish[] }, { may_stay: boolean[] }>(
  'leases',
  'may_stay_in_run',
);

/** Why a team gets no work now, if that is so. */
export const teamHold = method<{ org: string; team: string }, { hold?: WaitingOn }>('leases', 'team_hold');

/** Records that a team's spend has reached these percentages, each once for a budget and the period from `from_ms`. */
export const warnOfBudget = method<
  { org: string; team: string; budget: TeamBudget; from_ms: number; spent_usd: number; percents: number[] },
  object
>('orchestrator', 'warn_of_budget');

/** The runs with one of `statuses` that pass a filter, oldest first. `more` counts those past the page. */
export const findRuns = method<
  { reach: Reach; filter: RunFilter; statuses: RunStatus[]; cursor?: string; limit: number },
  { run_ids: string[]; more: number; next_cursor: string | null; warning?: string }
>('projector', 'find_runs');

/** The span that a call about a lease, a run or a task belongs under, and the ids that its own span carries. */
export interface Home {
  traceparent: string;
  attributes: Record<string, string | number>;
}

/** `id` is a lease token, or the id of a task, a run or one of its children. */
export const findTrace = method<{ reach: Reach; id: string }, { home: Home | null }>(
  'orchestrator',
  'find_trace',
);

/** Every service has it. The long polls with this name, by default their call's key, answer with what they have. */
export function interruptPolls(service: ServiceName): Method<{ name: string }, object> {
  return method(service, 'interrupt_polls');
}

/** The name of a runner's waiting claims. It holds the runner's teams, so that no other team's runner can end them. */
export function runnerPollName({ org, teams = [] }: Reach, runner: string): string {
  return [org, teams.join(), runner].join('/');
}
