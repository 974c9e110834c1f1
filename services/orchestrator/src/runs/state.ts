import type {
  Agent,
  ApprovalView,
  Budget,
  ChangeSetView,
  ChildProgress,
  ChildReport,
  CodeDiff,
  DecisionsByNode,
  Failure,
  ForgeRepository,
  Json,
  JsonObject,
  PullRequestView,
  PushedBranch,
  Requirements,
  RunEventOf,
  RunPause,
  RunStatus,
  RunWorkspace,
  StepStatus,
  TreeUsage,
  Usage,
  WorkContext,
} from '@synod/contracts';
import type { SortedMap } from '@synod/eventing';
import type { Harness, HarnessNode } from '@synod/harness';
import type { Effects } from '../effects/state.ts';
import type { Behaviour, Work } from './behaviour.ts';
import type { Flow } from './flow.ts';

/** A run's folded state. `evolve` changes it in place; deciders only read it. */
export interface Run {
  id: string;
  key: string;
  created: Omit<RunEventOf<'RunCreated'>, 'type' | 'document' | 'tree'> & { by: string; at_ms: number };
  harness: Harness;
  /** By node key. */
  behaviours: ReadonlyMap<string, Behaviour>;

  phase: 'held' | 'active' | 'completed' | 'failed' | 'cancelled';
  /** As last recorded by a `RunStatusChanged`. */
  status: RunStatus;
  status_since_ms: number;
  /** `turn` counts the times that it has asked for a concurrency slot. */
  slot: { turn: number; status: 'none' | 'asked' | 'held' };
  output: Json;
  error: Failure | null;
  cancelled?: { by: string; reason: string | null };
  /** The step whose outcome no edge takes. It fails the run. */
  unrouted?: Step;

  flow: Flow;
  steps: Step[];
  running: Set<Step>;
  /** Each node's latest finished or skipped step. */
  latest: Map<string, Step>;
  /** The steps that a failure stopped, by node, until a retry has replaced them. */
  interrupted: Map<string, Step>;
  /** The version of each commit that retried it. */
  retries: number[];
  /** By node: what one that a retry runs anew is told, until it completes. */
  hindsight: Map<string, { feedback: NonNullable<WorkContext['feedback']>; undone: Step[] }>;

  items: WorkItem[];
  /** By number, so that an item that comes back keeps its place in the queue. */
  open: SortedMap<number, WorkItem>;
  leased: Set<WorkItem>;
  /** The newest completion, which learns the status that its commit led to. */
  lastCompletion?: Completion;

  approvals: Approval[];
  pending: Set<Approval>;
  /** Rejected calls from before the latest retry, which hold for their node's new work items too. */
  standing_rejections?: Approval[];
  decided: DecisionsByNode;

  /** Those that no step has used yet, oldest first. */
  signals: { name: string; payload: JsonObject; sent_by: string; at_ms: number }[];
  debate_rounds: number;

  children: Children;
  /** A child's: what its parent was last to be told. */
  progress?: ChildProgress;
  /** The one in force: its own, or else an ancestor's. */
  pause: RunPause | null;
  /** `changes` numbers what it tells its children, and `inherited_change` is its parent's number. */
  pauses: { own: RunPause | null; inherited: RunPause | null; changes: number; inherited_change: number };

  code?: Code;
  pull_request?: PullRequest;
  /** A cancel has asked for that, of it or of an ancestor. */
  closesPullRequests?: true;
  /** How many of its items are joins, which no budget counts. */
  joins: number;
  /** How many of its items were withdrawn before anybody claimed them, which nothing counts. */
  unclaimed: number;

  /** The version's, as the start and any retries have changed it. */
  budget: Budget;
  /** Its own, without its children's. */
  usage: Usage & { unreported: number };
  /** What counts toward `max_duration_sec`: the time up to `since_ms`, and from then on if it runs. */
  clock: { runs: boolean; since_ms: number; active_ms: number };
  data_bytes: number;
  /** How much of that this state has let go of to stay in the cache. */
  dropped_bytes: number;
  effects: Effects;
  /** What the latest commit has spent of its allowance. */
  commit: { version: number; cost: number; data_bytes_before: number };
  /** Entry n is the number of events in the commits up to version n. */
  eventCounts: number[];
}

export interface Step<Own = unknown> {
  id: string;
  /** Its place among the run's steps, from 1. */
  number: number;
  node: HarnessNode;
  behaviour: Behaviour;
  /** The state of its node's type, which nothing else reads. */
  own?: Own;
  iteration: number;
  status: StepStatus;
  outcome: string | null;
  output: Json;
  output_bytes: number;
  error: Failure | null;
  started_at_ms: number;
  ended_at_ms: number | null;
  /** The steps with an output of their own that led here. */
  sources: Step[];
  /** The steps that its expressions may have read. */
  read?: Set<Step>;
  /** A retry went back before it. */
  superseded?: true;
  /** The code that it starts from. */
  heads: Heads;
  /** A runner's merge of `heads`. It is not among `items`, which are the step's own work. */
  join?: WorkItem;
  items: WorkItem[];
  /** Its items that are open or leased. */
  live: Set<WorkItem>;
  /** Its open items that are off offer until the budget has room for their reserve, or a pause ends. */
  held: Set<WorkItem>;
  artifact_ids: string[];
  /** What its work wrote and did not hand on. */
  discarded_files?: string[];
  /** What runners' sandboxes refused its attempts. */
  sandbox_denials?: string[];
  approval?: Approval;
  /** The latest that it has handed to the connector. */
  call?: StepCallState;
}

export interface StepCallState {
  requested: RunEventOf<'CallRequested'>;
  /** It is yet to be tried, or to be tried again. */
  isOpen: boolean;
  /** Of all of the step's calls, also those that were held. */
  tries: number;
  attempts: number;
  retry_at_ms?: number;
  last_message?: string;
  last_error?: string;
}

export interface WorkItem {
  id: string;
  step: Step;
  kind: string;
  work: Work;
  requirements: Requirements;
  prompt?: string;
  index?: number;
  command?: string[];
  status: 'open' | 'leased' | 'completed' | 'failed' | 'withdrawn';
  /** The attempt in progress, or else the next one. */
  attempt: number;
  opened_at_ms: number;
  available_at_ms: number | null;
  /** When its latest wait for a claimer began, or will begin. */
  offered_at_ms: number;
  /** Every lease that it has had. Only the last can be current. */
  leases: Lease[];
  /** Those that a tools policy asked for. */
  approvals: Approval[];
  previous_attempt?: WorkContext['previous_attempt'];
  completion?: Completion;
  error?: Failure;
}

export interface Completion {
  agent: Agent;
  output: JsonObject;
  output_bytes: number;
  change_set?: string;
  version: number;
  run_status: RunStatus;
}

export type LeaseEnd = 'expired' | 'timed_out' | 'released' | 'failed' | 'completed' | 'withdrawn';

export interface Lease {
  /** Unique among all leases, and no secret. */
  id: string;
  item: WorkItem;
  agent: Agent;
  attempt: number;
  /** The name of the runner that holds it, if one does. */
  runner?: string;
  model?: string;
  release_reason?: string;
  token_hash: string;
  lease_sec: number;
  /** As granted. Heartbeats are not events, so they are kept elsewhere. */
  expires_at_ms: number;
  timeout_at_ms?: number;
  usage: Usage;
  /** Whether its last report gave the whole cost so far. */
  priced?: boolean;
  ended?: LeaseEnd;
}

export interface Approval {
  /** Replaced on each change, never edited, so an answer may hold it. */
  view: ApprovalView;
  subject_bytes: number;
  /** Set when it is for a call from this item's lease, which it lets pass once. */
  item?: WorkItem;
  used?: true;
  expires_at_ms: number | null;
}

/** The children of all of a run's steps. */
export interface Children {
  all: Map<string, Child>;
  /** Those that have not ended, or have a descendant that has not. */
  live: Set<Child>;
  awaitingOrders: Set<Child>;
  /** The run or an ancestor is cancelled, so no child is wanted ever again. */
  areAbandoned: boolean;
  usage: TreeUsage;
  /** What the budgets of those that are live still hold back. */
  reserved: TreeUsage;
}

/** A child as its parent knows it. */
export interface Child {
  id: string;
  siblings: Siblings;
  index: number;
  /** Until it has first reported. */
  start?: RunEventOf<'ChildRequested'>;
  report?: Omit<ChildReport, 'output'>;
  result?: { output: Json; output_bytes: number };
  reserve?: Budget;
  /** Its part of `Children.reserved`. */
  reserved: TreeUsage;
  /** How many it has been given. */
  orders: number;
  /** It is to be cancelled, or has been, because its step was. */
  isAbandoned: boolean;
  /** Until the order that holds it is delivered. */
  retry?: { retries: number; left?: Budget; order: number };
  /** It had failed, after this many retries, when its step was retried. */
  oldFailure?: { retries: number; isTried: boolean };
}

/** The children of one step. */
export interface Siblings {
  step: Step;
  elements: Json[];
  /** By element. */
  latest: (Child | undefined)[];
  /** The elements whose child is yet to be started or retried. */
  toStart: Set<number>;
  started: Set<number>;
  at_work: Set<Child>;
  waiting: Set<Child>;
  waiting_for_user: Set<Child>;
  completed: Set<Child>;
  failed: Set<Child>;
  /** Those of `failed` that have failed since the step began. */
  newlyFailed: Set<Child>;
  cost_micro_usd: number;
}

/** The code that moves with a run. The server never reads or merges a patch: runners do. */
export interface Code {
  workspace: RunWorkspace;
  default_ref: boolean;
  submodules: string[];
  /** By id, in the order they were handed in, so each comes after its parents. */
  change_sets: Map<string, ChangeSetView>;
  /** By change set. */
  made_by: Map<string, Step>;
  /** The ref that a retry or its pull request moves it to, until a runner has carried the change sets there. */
  carry_to?: string;
  /** The whole diff that some heads add up to, by `nameOf` them. */
  diffs: Map<string, CodeDiff>;
  forge?: ForgeRepository;
  branch?: Branch;
}

/** The branch that the run has pushed to. */
export interface Branch extends PushedBranch {
  /** After a merge of the base: the change set with all that the branch adds to that. Every step builds on it. */
  root?: string;
  /** The forge cannot merge it, and the run has yet to take in the base. */
  has_conflict: boolean;
  /** The files that clashed in that merge, until it is pushed. */
  clashes: string[];
}

/** A state of the code, as the ids of the change sets that no other in it builds on. */
export type Heads = readonly string[];

export interface PullRequest {
  /** Replaced on each change, never edited, so an answer may hold it. */
  view: PullRequestView;
  connection: string;
  repository: string;
  branch: string;
  base: string;
  /** What the run last pushed. */
  pushed_sha: string;
  /** The branch's head as last seen. It differs from `pushed_sha` once somebody else has pushed. */
  head_sha: string;
}
