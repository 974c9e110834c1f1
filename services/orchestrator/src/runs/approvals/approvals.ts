import {
  type Caller,
  canonicalJson,
  changedApproval,
  childId,
  type decideApproval,
  type Input,
  jsonBytes,
  Refusal,
  type RunEvent,
  type RunEventOf,
  requestedApproval,
} from '@synod/contracts';
import { type EventOrigin, sha256 } from '@synod/eventing';
import { approvalOf, itemOf, stepOf } from '../lookup.ts';
import type { Approval, Run, Step } from '../state.ts';
import { refOf } from '../steps/closing.ts';

type Requested = RunEventOf<'ApprovalRequested'>;
type Terms = Pick<Requested, 'approvers' | 'min_approvals' | 'allow_requester' | 'expires_at_ms'>;
type Request = Pick<Requested, 'work_item_id' | 'message' | 'subject'> & Partial<Terms>;

const ANY_ONE_APPROVER: Terms = {
  approvers: [],
  min_approvals: 1,
  allow_requester: true,
  expires_at_ms: null,
};

export function requestApproval(run: Run, step: Step, request: Request): RunEvent[] {
  return [
    {
      type: 'ApprovalRequested',
      approval_id: childId('approval', run.key, run.approvals.length + 1),
      ...refOf(step),
      ...ANY_ONE_APPROVER,
      ...request,
      digest: sha256(canonicalJson(request.subject)),
    },
  ];
}

/** An approval for a call is of no use once the item that would make the call is over. */
export function withdrawIdleApprovals(run: Run): RunEvent[] {
  return [...run.pending]
    .filter(({ item }) => item && !item.step.live.has(item))
    .map(({ view }) => ({ type: 'ApprovalClosed', approval_id: view.approval_id, status: 'withdrawn' }));
}

export function isOverdue(approval: Approval, nowMs: number): boolean {
  return (
    approval.view.status === 'pending' && approval.expires_at_ms !== null && nowMs >= approval.expires_at_ms
  );
}

export function decide(
  run: Run,
  input: Input<typeof decideApproval>,
  caller: Caller,
  nowMs: number,
): RunEvent[] {
  const approval = approvalOf(run, input.approval_id);
  const { approval_id, digest, decisions, min_approvals } = approval.view;
  checkApprover(run, approval, caller);
  if (input.digest !== undefined && input.digest !== digest) {
    throw new Refusal(
      'approval.stale',
      'The digest is not that of the subject of this approval.',
      'Read the approval again with approval.get, and decide on what it shows.',
    );
  }

  const status = isOverdue(approval, nowMs) ? 'expired' : approval.view.status;
  const asked = input.decision === 'approve' ? 'approved' : 'rejected';
  const own = decisions.find(({ decided_by }) => decided_by === caller.principal);
  if (own ? own.decision === input.decision : status === asked) return [];
  if (own || status !== 'pending') {
    const message = own ? `You already chose to ${own.decision}.` : `The approval is already ${status}.`;
    throw new Refusal(
      'state.conflict',
      message,
      'A decision cannot be changed. Read the run to see where it stands.',
      { status },
    );
  }

  const events: RunEvent[] = [
    { type: 'ApprovalDecided', approval_id, decision: input.decision, comment: input.comment ?? null },
  ];
  if (asked === 'rejected' || decisions.length + 1 >= min_approvals) {
    events.push({ type: 'ApprovalClosed', approval_id, status: asked });
  }
  return events;
}

function checkApprover(run: Run, { view, allow_requester }: Approval, caller: Caller): void {
  const names = [caller.principal, ...caller.groups.map((group) => `group:${group}`)];
  if (view.approvers.length > 0 && !view.approvers.some((approver) => names.includes(approver))) {
    throw new Refusal(
      'auth.forbidden',
      'You are not an approver of this gate.',
      `Ask ${view.approvers.join(' or ')}.`,
    );
  }
  if (!allow_requester && caller.principal === run.created.by) {
    throw new Refusal(
      'auth.forbidden',
      'Whoever started the run may not decide this gate.',
      'Ask another approver.',
    );
  }
}

type ApprovalEvent = RunEventOf<'ApprovalRequested' | 'ApprovalDecided' | 'ApprovalClosed' | 'ApprovalUsed'>;

export function evolveApproval(run: Run, event: ApprovalEvent, { at_ms, actor }: EventOrigin): void {
  if (event.type === 'ApprovalRequested') {
    const { allow_requester, expires_at_ms } = event;
    const step = stepOf(run, event.step_id);
    const item = event.work_item_id === undefined ? undefined : itemOf(run, event.work_item_id);
    const subject_bytes = jsonBytes(event.subject);
    const approval = {
      view: requestedApproval(run.id, event, at_ms),
      subject_bytes,
      item,
      allow_requester,
      expires_at_ms,
    };
    if (item) item.approvals.push(approval);
    else step.approval = approval;
    run.approvals.push(approval);
    run.pending.add(approval);
    run.data_bytes += subject_bytes + Buffer.byteLength(event.message);
    return;
  }
  const approval = approvalOf(run, event.approval_id);
  if (event.type === 'ApprovalUsed') approval.used = true;
  else approval.view = changedApproval(approval.view, event, actor.principal, at_ms);
  if (event.type === 'ApprovalDecided') run.data_bytes += Buffer.byteLength(event.comment ?? '');
  if (event.type === 'ApprovalClosed') run.pending.delete(approval);
}
