import type { JsonObject, RunEvent } from '@synod/contracts';
import type { NodeOf } from '@synod/harness';
import { requestApproval } from '../approvals/approvals.ts';
import { changeSubjectOf } from '../code/views.ts';
import type { Approval, Run, Step } from '../state.ts';
import { completeStep } from '../steps/closing.ts';
import { checkDepth, evaluate, scopeOf } from '../steps/expressions.ts';
import { outputsByNode, predecessorsOf } from '../steps/sources.ts';

export function advanceGate(run: Run, step: Step, node: NodeOf<'human_gate'>, nowMs: number): RunEvent[] {
  if (step.approval) {
    const { status } = step.approval.view;
    return status === 'pending' ? [] : completeStep(step, status);
  }
  return requestApproval(run, step, {
    message: node.message?.render(scopeOf(run, step)) ?? `Approve "${node.key}"?`,
    subject: node.subject
      ? evaluate(run, step, node.subject)
      : checkDepth({ ...outputsByNode(predecessorsOf(step)), ...changeSubjectOf(run, step) }),
    approvers: node.approvers,
    min_approvals: node.min_approvals,
    allow_requester: node.allow_requester,
    expires_at_ms: node.timeout_sec === undefined ? null : nowMs + Math.ceil(node.timeout_sec * 1000),
  });
}

/** It names the decision that closed the gate; the approval has all of them. */
export function gateOutput({ view }: Approval): JsonObject {
  const last = view.status === 'expired' ? undefined : view.decisions.at(-1);
  return {
    decision: last?.decision ?? null,
    comment: last?.comment ?? null,
    decided_by: last?.decided_by ?? null,
    subject: view.subject,
  };
}
