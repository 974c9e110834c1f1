import {
  canonicalJson,
  changedApproval,
  childId,
  jsonBytes,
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
type Request = Pick<Requested, 'work_item_id' | 'message' | 'subject' | 'options' | 'escalation' | 'barred'> &
  Partial<Terms>;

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

/** Widens who may decide, if that is still to come. A request that any approver may decide stays so. */
export function escalate({ view }: Approval): RunEventOf<'ApprovalEscalated'>[] {
  const { approval_id, status, escalation, approvers } = view;
  if (status !== 'pending' || !escalation || escalation.done) return [];
  const widened = approvers.length > 0 ? [...new Set([...approvers, ...escalation.add])] : [];
  return [{ type: 'ApprovalEscalated', approval_id, approvers: widened }];
}

type ApprovalEvent = RunEventOf<
  'ApprovalRequested' | 'ApprovalEscalated' | 'ApprovalDecided' | 'ApprovalClosed' | 'ApprovalUsed'
>;

export function evolveApproval(run: Run, event: ApprovalEvent, { at_ms, actor }: EventOrigin): void {
  if (event.type === 'ApprovalRequested') {
    const step = stepOf(run, event.step_id);
    const item = event.work_item_id === undefined ? undefined : itemOf(run, event.work_item_id);
    const subject_bytes = jsonBytes(event.subject);
    const approval = {
      view: requestedApproval(run.id, event, at_ms, run.decided),
      subject_bytes,
      item,
      expires_at_ms: event.expires_at_ms,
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
  else approval.view = changedApproval(approval.view, event, actor.principal, at_ms, run.decided);
  if (event.type === 'ApprovalDecided') run.data_bytes += Buffer.byteLength(event.comment ?? '');
  if (event.type === 'ApprovalClosed') run.pending.delete(approval);
}
