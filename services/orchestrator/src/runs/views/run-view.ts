import {
  fairShare,
  hasEnded,
  isoTime,
  listedApproval,
  type RunView,
  type StepView,
  truncate,
} from '@synod/contracts';
import { activeMsAt } from '../budget/active-time.ts';
import { MICRO_USD } from '../budget/usage.ts';
import { changeSetIdsOf } from '../code/views.ts';
import type { Run, Step } from '../state.ts';

/** What the outputs of all steps may take together. One output at its limit fits whole. */
const STEP_OUTPUTS_BYTES = 2 * 1024 * 1024;

export function stepView(step: Step, maxOutputBytes: number = Number.POSITIVE_INFINITY): StepView {
  const view: StepView = {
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
    started_at: isoTime(step.started_at_ms),
    ended_at: step.ended_at_ms === null ? null : isoTime(step.ended_at_ms),
    ...step.behaviour.view?.(step),
  };
  if (step.output_bytes <= maxOutputBytes) return view;
  const output = { ...truncate(step.output, Math.min(maxOutputBytes, 4096)), see: 'council.get_step' };
  return { ...view, output, truncated: true };
}

/** The parts of the run view that the events alone give. */
export function recordedView(run: Run, nowMs: number): Omit<RunView, 'leases' | 'waiting_on'> {
  const { harness_id, harness_key, version_id, version, title, priority, by, at_ms, trace_id, input } =
    run.created;
  const share = fairShare(
    run.steps.map((step) => step.output_bytes),
    STEP_OUTPUTS_BYTES,
  );
  return {
    run_id: run.id,
    harness_id,
    harness_key,
    version_id,
    version,
    title,
    priority,
    status: run.status,
    started_by: by,
    created_at: isoTime(at_ms),
    ended_at: hasEnded(run.status) ? isoTime(run.status_since_ms) : null,
    trace_id,
    input,
    output: run.output,
    error: run.error,
    steps: run.steps.map((step) => stepView(step, share)),
    approvals: [...run.pending].map(({ view }) => listedApproval(view)),
    usage: {
      tokens: run.usage.tokens,
      cost_usd: run.usage.cost_micro_usd / MICRO_USD,
      model_calls: run.usage.model_calls,
      unreported: run.usage.unreported,
      work_items: run.items.length - run.joins,
      rounds: run.debate_rounds,
      duration_sec: activeMsAt(run, nowMs) / 1000,
    },
    budget: run.budget,
    workspace: run.code ? { ...run.code.workspace } : null,
    change_set: changeSetIdsOf(run),
  };
}
