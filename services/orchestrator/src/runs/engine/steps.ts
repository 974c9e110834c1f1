import { type Json, jsonBytes, type RunEventOf, type StepStatus } from '@synod/contracts';
import type { EventOrigin } from '@synod/eventing';
import { headsOf } from '../code/state.ts';
import { headsAfter } from '../code/views.ts';
import { nodeOf, stepOf } from '../lookup.ts';
import { inheritedRound } from '../nodes/council/advance.ts';
import { councilOutput } from '../nodes/council/views.ts';
import { fanOutOutput, resumedFanOut } from '../nodes/fan-out.ts';
import { gateOutput } from '../nodes/gate.ts';
import type { Run, Step } from '../state.ts';
import { feedersOf, sourcesOf } from '../steps/sources.ts';

type StepEvent = RunEventOf<
  | 'StepStarted'
  | 'StepSkipped'
  | 'ElementsListed'
  | 'PlanConfirmed'
  | 'StepCompleted'
  | 'StepFailed'
  | 'StepCancelled'
>;

export function evolveStep(run: Run, event: StepEvent, { at_ms }: EventOrigin): void {
  const step =
    event.type === 'StepStarted' || event.type === 'StepSkipped'
      ? add(run, event, at_ms)
      : stepOf(run, event.step_id);
  switch (event.type) {
    case 'StepStarted':
      if (event.retry_of) inherit(step, stepOf(run, event.retry_of));
      start(run, step);
      break;
    case 'StepSkipped':
      close(run, step, 'skipped', at_ms);
      run.latest.set(step.node.key, step);
      run.flow.skip(step.node);
      break;
    case 'ElementsListed':
      step.fanOut = {
        elements: event.elements,
        completed: event.elements.map(() => undefined),
        failures: [],
        next: 0,
      };
      run.data_bytes += jsonBytes(event.elements);
      break;
    case 'PlanConfirmed':
      step.plan = { source: stepOf(run, event.source_step_id), confirmed_by: event.confirmed_by };
      break;
    case 'StepCompleted':
      step.output = event.output === undefined ? handedIn(run, step) : event.output;
      step.output_bytes = jsonBytes(step.output);
      if (event.output !== undefined || step.round) run.data_bytes += step.output_bytes;
      close(run, step, 'completed', at_ms);
      route(run, step, event.outcome);
      break;
    case 'StepFailed':
      step.error = event.error;
      close(run, step, 'failed', at_ms);
      route(run, step, 'failed');
      break;
    case 'StepCancelled':
      close(run, step, 'cancelled', at_ms);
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
    node: nodeOf(run, event.node),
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

function start(run: Run, step: Step): void {
  const feeders = feedersOf(run, step.node);
  step.sources = sourcesOf(feeders);
  if (run.code) step.heads = headsOf(run.code, feeders.flatMap(headsAfter));
  run.running.add(step);
  run.flow.start(step.node);
}

/** A retry keeps the work that the earlier step had finished. */
function inherit(step: Step, earlier: Step): void {
  step.fanOut = earlier.fanOut && resumedFanOut(earlier.fanOut);
  step.round = inheritedRound(earlier);
  if (!step.fanOut && !step.round) return;
  step.artifact_ids = [...earlier.artifact_ids];
  step.discarded_files = earlier.discarded_files;
}

function close(run: Run, step: Step, status: StepStatus, atMs: number): void {
  step.status = status;
  step.ended_at_ms = atMs;
  run.running.delete(step);
}

function route(run: Run, step: Step, outcome: string | null): void {
  step.outcome = outcome;
  run.latest.set(step.node.key, step);
  if (outcome === null || run.flow.finish(step.node, outcome)) return;
  run.unrouted = step;
  run.interrupted.set(step.node.key, step);
}

function handedIn(run: Run, step: Step): Json {
  if (step.round) return councilOutput(run, step.round);
  if (step.fanOut) return fanOutOutput(step.fanOut);
  if (step.approval && step.node.type === 'human_gate') return gateOutput(step.approval);
  return step.items[0]?.completion?.output ?? null;
}
