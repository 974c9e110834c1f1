import { type Json, type JsonObject, jsonBytes, type RunEventOf, type StepStatus } from '@synod/contracts';
import type { EventOrigin } from '@synod/eventing';
import type { HarnessNode } from '@synod/harness';
import { headsOf, rootOf } from '../code/heads.ts';
import { headsAfter } from '../code/views.ts';
import { nextOf } from '../flow.ts';
import { approvalOf, behaviourOf, childOf, itemOf, nodeOf, stepOf } from '../lookup.ts';
import { unrecordedOutput } from '../nodes/unrecorded.ts';
import type { Heads, Run, Step } from '../state.ts';
import { noteReads } from '../steps/reads.ts';
import { feedersOf, sourcesOf } from '../steps/sources.ts';
import { abandonChildren } from '../tree/children.ts';

type StepEvent = RunEventOf<'StepStarted' | 'StepSkipped' | 'StepCompleted' | 'StepFailed' | 'StepCancelled'>;

/** What a node starts from: the steps that lead to it, and their code. */
export function startOf(run: Run, node: HarnessNode): { sources: string[]; heads?: string[] } {
  const feeders = feedersOf(run, node);
  return {
    sources: sourcesOf(feeders).map(({ id }) => id),
    heads: run.code && [...headsOf(run.code, [...rootOf(run.code), ...feeders.flatMap(headsAfter)])],
  };
}

/**
 * Events hold what was decided. Only those of release 0.1.0 lack it, and are completed by `startOf`, `nextOf` and
 * `unrecordedOutput`: whoever changes one of the first two must keep the old rule for them.
 */
export function evolveStep(run: Run, event: StepEvent, { at_ms }: EventOrigin): void {
  const step =
    event.type === 'StepStarted' || event.type === 'StepSkipped'
      ? add(run, event, at_ms)
      : stepOf(run, event.step_id);
  switch (event.type) {
    case 'StepStarted':
      if (event.retry_of) inherit(step, stepOf(run, event.retry_of));
      start(run, step, event.sources ? event : startOf(run, step.node));
      break;
    case 'StepSkipped':
      close(run, step, 'skipped', at_ms);
      run.latest.set(step.node.key, step);
      run.flow.skip(step.node);
      break;
    case 'StepCompleted':
      step.output =
        event.next || event.output !== undefined ? outputIn(run, event) : unrecordedOutput(run, step);
      step.output_bytes = event.output_refs ? bytesOfOutputIn(run, event) : jsonBytes(step.output);
      if (event.output !== undefined)
        run.data_bytes += event.output_refs ? jsonBytes(event.output) : step.output_bytes;
      close(run, step, 'completed', at_ms);
      route(run, step, event.outcome, event.next);
      break;
    case 'StepFailed':
      step.error = event.error;
      run.data_bytes += jsonBytes(event.error);
      close(run, step, 'failed', at_ms);
      route(run, step, 'failed', event.next);
      break;
    case 'StepCancelled':
      close(run, step, 'cancelled', at_ms);
      abandonChildren(run, step);
      if (run.flow.isRunning(step.node)) run.interrupted.set(step.node.key, step);
      break;
    default:
      event satisfies never;
  }
}

function add(run: Run, event: RunEventOf<'StepStarted' | 'StepSkipped'>, atMs: number): Step {
  const step: Step = {
    id: event.step_id,
    number: run.steps.length + 1,
    node: nodeOf(run.harness, event.node),
    behaviour: behaviourOf(run, event.node),
    iteration: event.iteration,
    status: 'running',
    outcome: null,
    output: null,
    output_bytes: 0,
    error: null,
    started_at_ms: atMs,
    ended_at_ms: null,
    sources: [],
    heads: [],
    items: [],
    live: new Set(),
    held: new Set(),
    artifact_ids: [],
  };
  run.steps.push(step);
  run.interrupted.delete(event.node);
  return step;
}

function start(
  run: Run,
  step: Step,
  { sources = [], heads = [] }: { sources?: string[]; heads?: Heads },
): void {
  step.sources = sources.map((id) => stepOf(run, id));
  step.heads = heads;
  noteReads(run, step);
  run.running.add(step);
  run.flow.start(step.node);
}

/** A retry keeps the work that the earlier step had finished. */
function inherit(step: Step, earlier: Step): void {
  step.own = step.behaviour.keptOnRetry?.(earlier);
  if (step.own === undefined) return;
  step.artifact_ids = [...earlier.artifact_ids];
  step.discarded_files = earlier.discarded_files;
}

function close(run: Run, step: Step, status: StepStatus, atMs: number): void {
  step.status = status;
  step.ended_at_ms = atMs;
  run.running.delete(step);
}

function route(
  run: Run,
  step: Step,
  outcome: string | null,
  next: string[] = nextOf(step.node, outcome),
): void {
  step.outcome = outcome;
  noteReads(run, step);
  run.latest.set(step.node.key, step);
  if (next.length > 0) run.flow.finish(step.node, next);
  else if (outcome !== null) {
    run.unrouted = step;
    run.interrupted.set(step.node.key, step);
  }
}

/** Puts an output together from its own fields and what `stored` gives for each reference. */
function assembled(
  { output = null, output_refs }: RunEventOf<'StepCompleted'>,
  stored: (id: string) => Json,
): Json {
  if (output_refs === undefined) return output;
  if (typeof output_refs === 'string') return stored(output_refs);
  const fields = Object.entries(output_refs).map(([field, ids]) => [
    field,
    Array.isArray(ids) ? ids.map((id) => (id === null ? null : stored(id))) : stored(ids),
  ]);
  return { ...Object.fromEntries(fields), ...(output as JsonObject | null) };
}

function outputIn(run: Run, event: RunEventOf<'StepCompleted'>): Json {
  return assembled(event, (id) => storedAs(run, id).output);
}

/** A fan-out's output may be a hundred megabytes, too many to write out only to count them. */
function bytesOfOutputIn(run: Run, event: RunEventOf<'StepCompleted'>): number {
  let bytes = 0;
  const frame = assembled(event, (id) => {
    bytes += storedAs(run, id).output_bytes - 'null'.length;
    return null;
  });
  return bytes + jsonBytes(frame);
}

function storedAs(run: Run, id: string): { output: Json; output_bytes: number } {
  if (id.startsWith('approval_')) {
    const { view, subject_bytes } = approvalOf(run, id);
    return { output: view.subject, output_bytes: subject_bytes };
  }
  const stored = id.startsWith('run_') ? childOf(run, id).result : itemOf(run, id).completion;
  if (!stored) throw new Error(`${id} has no output.`);
  return stored;
}
