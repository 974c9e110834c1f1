import type { RunEvent } from '@synod/contracts';
import type { NodeOf } from '@synod/harness';
import { requestApproval } from '../approvals/approvals.ts';
import type { Behaviour } from '../behaviour.ts';
import { changeSubjectOf } from '../code/views.ts';
import type { Approval, Run, Step } from '../state.ts';
import { completeStep } from '../steps/closing.ts';
import { checkDepth, evaluate, scopeOf } from '../steps/expressions.ts';
import { outputsByNode, predecessorsOf } from '../steps/sources.ts';

export const whenRejected: Behaviour['unrouted'] = {
  rejected: { code: 'approval.rejected', what: 'was rejected' },
};

export function humanGate(node: NodeOf<'human_gate'>): Behaviour {
  return {
    advance: (run, step, nowMs) => (step.approval ? close(step, step.approval) : ask(run, step, node, nowMs)),
    isGate: true,
    showsSources: true,
    seesCode: true,
    unrouted: { ...whenRejected, expired: { code: 'approval.expired', what: 'was not decided in time' } },
  };
}

function ask(run: Run, step: Step, node: NodeOf<'human_gate'>, nowMs: number): RunEvent[] {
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

/** The output names the decision that closed the gate; the approval has all of them. */
function close(step: Step, { view }: Approval): RunEvent[] {
  if (view.status === 'pending') return [];
  const last = view.status === 'expired' ? undefined : view.decisions.at(-1);
  const { decision = null, comment = null, decided_by = null } = last ?? {};
  return completeStep(step, view.status, { decision, comment, decided_by }, { subject: view.approval_id });
}
