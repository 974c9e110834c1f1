import type { Failure, Json, OutputRefs, RunEvent } from '@synod/contracts';
import { nextOf } from '../flow.ts';
import type { Step } from '../state.ts';

export function refOf(step: Step): { step_id: string; node: string } {
  return { step_id: step.id, node: step.node.key };
}

export function withdrawItems(step: Step): RunEvent[] {
  return [...step.live].map(({ id, leases }) => ({
    type: 'WorkItemWithdrawn',
    work_item_id: id,
    ...(leases.length === 0 && { unclaimed: true }),
  }));
}

function withdrawAll(step: Step): RunEvent[] {
  const events = withdrawItems(step);
  const approval = step.approval?.view;
  if (approval?.status === 'pending') {
    events.push({ type: 'ApprovalClosed', approval_id: approval.approval_id, status: 'withdrawn' });
  }
  return events;
}

/** `output_refs` names the parts of the output that the run has stored already. */
export function completeStep(
  step: Step,
  outcome: string | null,
  output?: Json,
  output_refs?: OutputRefs,
): RunEvent[] {
  const next = nextOf(step.node, outcome);
  return [
    ...withdrawAll(step),
    { type: 'StepCompleted', ...refOf(step), outcome, next, output, output_refs },
  ];
}

export function failStep(step: Step, error: Failure): RunEvent[] {
  const details = { ...error.details, node: step.node.key, step_id: step.id };
  const next = nextOf(step.node, 'failed');
  return [...withdrawAll(step), { type: 'StepFailed', ...refOf(step), error: { ...error, details }, next }];
}

export function cancelStep(step: Step): RunEvent[] {
  return [...withdrawAll(step), { type: 'StepCancelled', ...refOf(step) }];
}

/** Thrown from deep inside a step's rules, to fail the step. */
export class StepFailure extends Error {
  constructor(readonly failure: Failure) {
    super(failure.message);
  }
}
