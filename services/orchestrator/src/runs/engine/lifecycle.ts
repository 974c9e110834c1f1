import {
  type Failure,
  jsonBytes,
  type Labels,
  type PublishedVersion,
  Refusal,
  type RunEvent,
  type RunEventOf,
  type RunStatus,
  runIdOf,
} from '@synod/contracts';
import { type EventOrigin, SortedMap } from '@synod/eventing';
import { setClock } from '../budget/active-time.ts';
import { tighteningOf } from '../budget/limits.ts';
import { takeCarried } from '../code/carry.ts';
import { checkNeedsNoWorkspace, codeOf, newCode, takePin } from '../code/workspace.ts';
import { concurrencyOf, lacksSlot } from '../concurrency.ts';
import { describeViolations } from '../failures.ts';
import { Flow } from '../flow.ts';
import { closePullRequests } from '../pull-request/closing.ts';
import { evolveRetry } from '../retry/evolve.ts';
import type { Run } from '../state.ts';
import { cancelStep } from '../steps/closing.ts';
import { scopeAtStart } from '../steps/expressions.ts';
import { abandonChildren } from '../tree/children.ts';
import { noChildren } from '../tree/state.ts';
import { isBetweenCommits, withdrawContinuation } from './allowance.ts';
import { compiled } from './compiled.ts';
import { labelsAtStart } from './labels.ts';

type Start = Omit<RunEventOf<'RunCreated'>, 'type' | 'concurrency' | keyof PublishedVersion> & {
  hold: boolean;
  run_id: string;
  started_by: string;
  inherited_labels?: Labels;
};

export function checkInput({ input_schema }: Run['harness'], input: Start['input']): void {
  const violations = input_schema?.check(input) ?? [];
  if (violations.length > 0) {
    throw new Refusal(
      'input.schema_violation',
      `The input does not match the harness's input schema: ${describeViolations(violations)}`,
      'Correct the input. harness.get_version shows the schema.',
      { errors: violations },
    );
  }
}

export function createRun(
  version: PublishedVersion,
  { hold, budget, run_id, started_by, inherited_labels, ...start }: Start,
): [RunEventOf<'RunCreated'>, ...RunEvent[]] {
  const { harness, behaviours } = compiled(version.document);
  checkInput(harness, start.input);
  if (!start.workspace) checkNeedsNoWorkspace(behaviours);
  const scope = scopeAtStart({ ...version, ...start, by: started_by }, run_id);
  const created: RunEventOf<'RunCreated'> = {
    type: 'RunCreated',
    ...version,
    ...start,
    labels: labelsAtStart(harness, scope, start.labels, inherited_labels),
    budget: budget && tighteningOf(harness.policies.budget, budget),
    concurrency: concurrencyOf(harness, scope),
    counts_unreported: true,
  };
  return hold ? [created] : [created, { type: 'RunStarted' }];
}

export function releaseHold(run: Run): RunEvent[] {
  return run.phase === 'held' ? [{ type: 'RunStarted' }] : [];
}

/** Withdraws all that is still going on, then ends the run. */
export function endRun(
  run: Run,
  ending: RunEventOf<'RunCompleted' | 'RunFailed' | 'RunCancelled'>,
): RunEvent[] {
  return [...[...run.running].flatMap(cancelStep), ...withdrawContinuation(run), ending];
}

/** Fails the run for a reason that is no step's outcome. */
export function failRun(run: Run, error: Failure): RunEvent[] {
  return endRun(run, { type: 'RunFailed', error, step_id: null });
}

export function cancel(run: Run, reason: string | null): RunEvent[] {
  if (run.phase === 'cancelled') return [];
  if (run.phase === 'completed' || run.phase === 'failed') {
    throw new Refusal(
      'state.conflict',
      `The run has already ${run.phase}.`,
      'There is nothing left to cancel.',
    );
  }
  return endRun(run, { type: 'RunCancelled', reason });
}

/** A run that is cancelled already can still have its pull requests closed. */
export function cancelAsAsked(
  run: Run,
  asked: { reason?: string; close_pull_requests?: boolean },
): RunEvent[] {
  return [...cancel(run, asked.reason ?? null), ...(asked.close_pull_requests ? closePullRequests(run) : [])];
}

export function statusOf(run: Run): RunStatus {
  if (run.phase === 'held' || lacksSlot(run)) return 'queued';
  if (run.phase !== 'active') return run.phase;
  if (run.leased.size > 0) return 'running';
  if (run.open.size > 0) return 'waiting_for_agent';
  return run.pending.size > 0 && !isBetweenCommits(run) ? 'waiting_for_user' : 'running';
}

export function createdRun(key: string, event: RunEventOf<'RunCreated'>, origin: EventOrigin): Run {
  const { type: _type, document, tree: _tree, ...created } = event;
  const { harness, behaviours } = compiled(document);
  return {
    id: runIdOf(key),
    key,
    created: { ...created, by: origin.actor.principal, at_ms: origin.at_ms },
    harness,
    behaviours,
    phase: 'held',
    status: 'queued',
    status_since_ms: origin.at_ms,
    slot: { turn: 0, status: 'none' },
    output: null,
    error: null,
    flow: new Flow(harness),
    steps: [],
    running: new Set(),
    latest: new Map(),
    interrupted: new Map(),
    retries: [],
    hindsight: new Map(),
    items: [],
    open: new SortedMap(),
    leased: new Set(),
    approvals: [],
    pending: new Set(),
    decided: new Map(),
    signals: [],
    debate_rounds: 0,
    children: noChildren(),
    pause: null,
    pauses: { own: null, inherited: null, changes: 0, inherited_change: 0 },
    code: event.workspace && newCode(event.workspace),
    joins: 0,
    unclaimed: 0,
    budget: { ...harness.policies.budget, ...event.budget },
    usage: { tokens: 0, cost_micro_usd: 0, model_calls: 0, unreported: 0 },
    clock: { runs: false, since_ms: origin.at_ms, active_ms: 0 },
    data_bytes: jsonBytes(event.input),
    dropped_bytes: 0,
    effects: new Map(),
    commit: { version: origin.version, cost: 0, data_bytes_before: 0 },
    eventCounts: [0],
  };
}

type LifecycleEvent = RunEventOf<
  | 'RunStarted'
  | 'CommitPinned'
  | 'RunCompleted'
  | 'RunFailed'
  | 'RunCancelled'
  | 'RunRetried'
  | 'RunStatusChanged'
  | 'RunClockChanged'
>;

export function evolveLifecycle(run: Run, event: LifecycleEvent, origin: EventOrigin): void {
  switch (event.type) {
    case 'RunStarted':
      run.phase = 'active';
      break;
    case 'CommitPinned':
      takePin(codeOf(run), event);
      if (event.carried) takeCarried(run, event.carried, event.followed);
      run.data_bytes += jsonBytes(event);
      break;
    case 'RunCompleted':
      run.phase = 'completed';
      run.output = event.output;
      break;
    case 'RunFailed':
      run.phase = 'failed';
      run.error = event.error;
      break;
    case 'RunCancelled':
      run.phase = 'cancelled';
      abandonChildren(run);
      run.cancelled = { by: origin.actor.principal, reason: event.reason };
      break;
    case 'RunRetried':
      evolveRetry(run, event, origin);
      break;
    case 'RunStatusChanged':
      // Release 0.1.0 did not record it, as its clock followed from the status.
      setClock(
        run,
        event.clock_runs ?? ['running', 'waiting_for_agent'].includes(event.status),
        origin.at_ms,
      );
      run.status = event.status;
      run.status_since_ms = origin.at_ms;
      if (run.lastCompletion?.version === origin.version) run.lastCompletion.run_status = event.status;
      break;
    case 'RunClockChanged':
      setClock(run, event.clock_runs, origin.at_ms);
      break;
    default:
      event satisfies never;
  }
}
