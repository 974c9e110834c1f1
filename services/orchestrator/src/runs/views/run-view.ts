import {
  fairShare,
  firstChars,
  hasEnded,
  isoTime,
  type Json,
  type JsonObject,
  jsonBytes,
  jsonPage,
  limits,
  lineageOf,
  listedApproval,
  MICRO_USD,
  type RunView,
  type StepView,
  truncate,
} from '@synod/contracts';
import { activeMsAt } from '../budget/active-time.ts';
import { usageOf } from '../budget/limits.ts';
import { changeSetIdsOf } from '../code/views.ts';
import type { Run, Step } from '../state.ts';

/** What the outputs of all steps may take together. One output at its limit fits whole. */
const STEP_OUTPUTS_BYTES = 2 * 1024 * 1024;
const STEP_ERRORS_BYTES = 2 * 1024 * 1024;
const OUTPUT_PREVIEW_BYTES = 4096;
const ERROR_PREVIEW_CHARS = 500;
const FIRST_STEPS = 100;

export function stepView(step: Step): StepView {
  return {
    step_id: step.id,
    node: step.node.key,
    type: step.node.type,
    status: step.status,
    outcome: step.outcome,
    iteration: step.iteration,
    output: step.output,
    error: step.error,
    deliberation_id: null,
    artifact_ids: [...step.artifact_ids],
    ...(step.discarded_files && { discarded_files: step.discarded_files }),
    ...(step.sandbox_denials && { sandbox_denials: step.sandbox_denials }),
    ...(step.superseded && { superseded: true }),
    started_at: isoTime(step.started_at_ms),
    ended_at: step.ended_at_ms === null ? null : isoTime(step.ended_at_ms),
    ...step.behaviour.view?.(step),
  };
}

/** Views that fit in one answer: the longest outputs are cut, and the oldest errors. */
export function stepViews(steps: Step[]): StepView[] {
  const share = fairShare(
    steps.map((step) => step.output_bytes),
    STEP_OUTPUTS_BYTES,
  );
  const standIn = (value: Json, bytes: number): JsonObject => ({
    ...truncate(value, bytes),
    see: 'council.get_step',
  });
  let errorRoom = STEP_ERRORS_BYTES;
  const newestFirst = steps.toReversed().map((step) => {
    const view = stepView(step);
    if (step.output_bytes > share) {
      view.output = standIn(step.output, Math.min(share, OUTPUT_PREVIEW_BYTES));
      view.truncated = true;
    }
    const { error } = step;
    if (!error) return view;
    if (errorRoom >= 0) errorRoom -= jsonBytes(error);
    if (errorRoom >= 0 || !jsonPage(error as Json, 2 * ERROR_PREVIEW_CHARS).next) return view;
    const message = firstChars(error.message, ERROR_PREVIEW_CHARS);
    view.error = {
      code: error.code,
      message,
      details: error.details && standIn(error.details, ERROR_PREVIEW_CHARS),
    };
    view.truncated = true;
    return view;
  });
  return newestFirst.reverse();
}

/** Each node's last step is kept too, so that the view always tells where the whole graph stands. */
function stepsInView({ steps, latest, running }: Run): Step[] {
  const { max } = limits.run_view_steps;
  if (steps.length <= max) return steps;
  const lastByNode = new Map([...latest.values(), ...running].map((step) => [step.node.key, step]));
  const kept = new Set([...steps.slice(0, FIRST_STEPS), ...lastByNode.values()]);
  for (let at = steps.length - 1; kept.size < max; at--) kept.add(steps[at] as Step);
  return [...kept].sort((a, b) => a.number - b.number);
}

/** The parts of the run view that the events alone give. */
export function recordedView(
  run: Run,
  nowMs: number,
): Omit<RunView, 'leases' | 'waiting_on' | 'next_action'> {
  const { harness_id, harness_key, version_id, version, title, priority, by, at_ms, trace_id, input } =
    run.created;
  const { cost_micro_usd, ...usage } = usageOf(run);
  return {
    run_id: run.id,
    team: run.created.team,
    ...lineageOf(run.id, run.created),
    harness_id,
    harness_key,
    version_id,
    version,
    title,
    labels: run.created.labels ?? {},
    priority,
    status: run.status,
    started_by: by,
    created_at: isoTime(at_ms),
    ended_at: hasEnded(run.status) ? isoTime(run.status_since_ms) : null,
    trace_id,
    ...(run.created.concurrency && { concurrency_key: run.created.concurrency.key }),
    ...(run.pull_request && { pull_request: run.pull_request.view }),
    input,
    output: run.output,
    error: run.error,
    cancelled: run.cancelled ?? null,
    paused: run.phase === 'completed' || run.phase === 'cancelled' ? null : run.pause,
    steps: stepViews(stepsInView(run)),
    steps_total: run.steps.length,
    approvals: [...run.pending].map(({ view }) => listedApproval(view)),
    usage: { ...usage, cost_usd: cost_micro_usd / MICRO_USD, duration_sec: activeMsAt(run, nowMs) / 1000 },
    budget: run.budget,
    workspace: run.code ? { ...run.code.workspace } : null,
    change_set: changeSetIdsOf(run),
  };
}
