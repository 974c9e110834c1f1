import type {
  Agent,
  Claim,
  FailureCode,
  Json,
  JsonObject,
  Requirements,
  RunEvent,
  StepView,
  WaitingOn,
  WorkContext,
} from '@synod/contracts';
import type { EventOrigin } from '@synod/eventing';
import type { AgentWork } from '@synod/harness';
import type { Lease, Run, Step, WorkItem } from './state.ts';

/**
 * All that a node does at run time. Its type makes it once for each harness, and every run shares it, so whatever
 * changes belongs in `step.own`. When a step ends or is cancelled, the engine withdraws its work items, its approval
 * and its effects.
 */
export interface Behaviour<Own = unknown> {
  /** What a running step does next; nothing while it waits. A waiting step is asked often, so that must be cheap. */
  advance(run: Run, step: Step<Own>, nowMs: number): RunEvent[];
  /** Keeps `step.own` up to date. It sees the type's own events, and those of the step's work items. */
  evolve?(run: Run, step: Step<Own>, event: RunEvent, origin: EventOrigin): void;
  /** What follows from the answer to its call, or to the call's last attempt. It must not throw. */
  afterCall?(run: Run, step: Step<Own>, answer: Json): RunEvent[];
  /** What a retry goes on from. By default it starts afresh. */
  keptOnRetry?(earlier: Step<Own>): Own | undefined;
  /** The node that a retry goes back to, where this step would only fail the run again. */
  retryFrom?(run: Run, failed: Step<Own>): string | undefined;

  /** When the step must be advanced although nothing has happened. `leases` learns the same time from an event. */
  dueAt?(step: Step<Own>): number | null;
  /** What it waits on, besides its work items and its approval. */
  waitingOn?(step: Step<Own>, run: Run): WaitingOn[];
  /** Whether its present wait is left out of `max_duration_sec`, as that for an approval always is. */
  stopsClock?(step: Step<Own>): boolean;
  /** Whether its run takes up a place in its parent's `max_concurrency`. By default, while the clock runs for it. */
  isAtWork?(step: Step<Own>): boolean;
  /** What it does when its run is resumed. */
  afterPause?(step: Step<Own>, nowMs: number): RunEvent[];
  view?(step: Step<Own>): Partial<StepView>;

  /** For a node that opens work items. */
  work?: Work;
  /** The items whose results it hands on. By default, all that it opened. */
  results?(step: Step<Own>): (WorkItem | undefined)[];
  /** The agents whose work is in its output. By default, those who completed its results. */
  authors?(step: Step<Own>): Agent[];
  /** The nodes that its expressions and templates read. `behavioursOf` fills it in. */
  reads?: string[];
  /** The steps that its approval's subject is made from. By default, its predecessors and those that made its code. */
  subjectFrom?(run: Run): Step[];
  /** Steps that it is shown besides its sources. */
  alsoSees?(step: Step<Own>): Step[];
  /** Whether it needs the run's whole diff although it has no work. */
  seesCode?: boolean;
  /** It has no output, so later steps see what led to it instead. */
  onlySteers?: boolean;
  /** Later steps see what led to it as well as its own output. */
  showsSources?: boolean;
  /** Its output is a verdict on other steps' work, which later steps get as feedback. */
  isGate?: boolean;
  endsRun?: 'completed' | 'failed';
  /** How the run fails when no edge takes an outcome. `what` follows the node's key in a sentence. */
  unrouted?: Record<string, { code: FailureCode; what: string }>;
}

/** What a node adds to a context. Its `prompt` is for an item that has none of its own. */
export type Brief = Pick<WorkContext, 'prompt' | 'next_action' | 'output_schema'> & Partial<WorkContext>;

/** The rules for a node's work items. */
export interface Work extends AgentWork {
  brief(run: Run, lease: Lease): Brief;
  /** Throws a `Refusal` if the lease may not complete with this output. */
  checkOutput(lease: Lease, output: JsonObject): void;
  writesCode: boolean;
  /** Its holder may write to the forge. */
  pushesCode?: boolean;
  /** Whether it is barred to the authors of what it sees. */
  judges?: boolean;
  /** Whether its holder is shown the text of the diff. */
  readsDiff?: boolean;
  /** For work that no agent does: what a runner must offer, given the run's project. */
  runnerNeeds?(project: string): NonNullable<Requirements['runner']>['needs'];
  /** How long after `timeout_sec` its holder may still report. */
  grace_ms?: number;

  /** For items of which an agent may hold one only: who has the others. */
  seatedWith?(item: WorkItem): Agent[];
  /** Whether its step offers several such seats. */
  hasSeats?: boolean;
  /** Whether an attempt's error is kept from the next holder. */
  hidesErrors?: boolean;
  /** For the items of a list: the paths of what that list is made from, which each need not be sent again. */
  elementSources?: readonly string[][];
  /** Whether the brief holds what an earlier step's output would only repeat. */
  covers?(lease: Lease, earlier: Step): boolean;
  claimed?(item: WorkItem): Partial<Claim>;
}
