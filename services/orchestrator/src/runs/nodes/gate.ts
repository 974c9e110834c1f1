import type { RunEvent } from '@synod/contracts';
import type { Harness, NodeOf } from '@synod/harness';
import { escalate, requestApproval } from '../approvals/approvals.ts';
import type { Behaviour } from '../behaviour.ts';
import { changeSubjectOf } from '../code/views.ts';
import type { Approval, Run, Step } from '../state.ts';
import { completeStep } from '../steps/closing.ts';
import { hasStepEffect, requestStepEffect, TIMER } from '../steps/effects.ts';
import { checkDepth, evaluate, scopeOf } from '../steps/expressions.ts';
import { latestOf, nodesReadBy } from '../steps/reads.ts';
import { outputsByNode, predecessorsOf } from '../steps/sources.ts';

export const whenRejected: Behaviour['unrouted'] = {
  rejected: { code: 'approval.rejected', what: 'was rejected' },
};

export function humanGate(node: NodeOf<'human_gate'>, harness: Harness): Behaviour {
  return {
    advance: (run, step, nowMs) => {
      if (!step.approval) return ask(run, step, node, nowMs);
      if (step.approval.view.status !== 'pending') return close(step, step.approval);
      return hasStepEffect(run, step, TIMER) ? [] : escalate(step.approval);
    },
    subjectFrom: node.subject && ((run) => latestOf(run, nodesReadBy(harness, node.subject))),
    isGate: true,
    showsSources: true,
    seesCode: true,
    unrouted: { ...whenRejected, expired: { code: 'approval.expired', what: 'was not decided in time' } },
  };
}

function ask(run: Run, step: Step, node: NodeOf<'human_gate'>, nowMs: number): RunEvent[] {
  const after = (seconds: number): number => nowMs + Math.ceil(seconds * 1000);
  const escalation = node.escalate && { at_ms: after(node.escalate.after_sec), add: node.escalate.add };
  const request = requestApproval(run, step, {
    message: node.message?.render(scopeOf(run, step)) ?? `Approve "${node.key}"?`,
    subject: node.subject
      ? evaluate(run, step, node.subject)
      : checkDepth({ ...outputsByNode(predecessorsOf(step)), ...changeSubjectOf(run, step) }),
    approvers: node.approvers,
    min_approvals: node.min_approvals,
    allow_requester: node.allow_requester,
    barred: node.allow_requester ? undefined : run.created.requesters,
    expires_at_ms: node.timeout_sec === undefined ? null : after(node.timeout_sec),
    options: node.options,
    escalation,
  });
  return escalation ? [...request, requestStepEffect(step, TIMER, escalation.at_ms)] : request;
}

/** The output names the decision that closed the gate; the approval has all of them. */
function close(step: Step, { view }: Approval): RunEvent[] {
  const last = view.status === 'expired' ? undefined : view.decisions.at(-1);
  const { decision = null, comment = null, decided_by = null, option = null } = last ?? {};
  const output = { decision, comment, decided_by, ...(view.options && { option }) };
  return completeStep(step, view.status, output, { subject: view.approval_id });
}
