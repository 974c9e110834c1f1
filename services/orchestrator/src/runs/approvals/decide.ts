import {
  type ApprovalView,
  type Caller,
  type decideApproval,
  type Input,
  isNamedApprover,
  Refusal,
  type RunEvent,
} from '@synod/contracts';
import { approvalOf } from '../lookup.ts';
import type { Run } from '../state.ts';
import { escalate, isOverdue } from './approvals.ts';

type Decision = Input<typeof decideApproval>;

export function decide(run: Run, input: Decision, caller: Caller, nowMs: number): RunEvent[] {
  const approval = approvalOf(run, input.approval_id);
  const { view } = approval;
  const { approval_id, decision, option, comment = null } = input;
  // Its timer may fire late, so who may decide is told by the time.
  const escalated = view.escalation && nowMs >= Date.parse(view.escalation.at) ? escalate(approval) : [];
  checkApprover(run, { ...view, ...escalated[0] }, caller);
  if (input.digest !== undefined && input.digest !== view.digest) {
    throw new Refusal(
      'approval.stale',
      'The digest is not that of the subject of this approval.',
      'Read the approval again with approval.get, and decide on what it shows.',
    );
  }
  checkOption(view, input);

  const status = isOverdue(approval, nowMs) ? 'expired' : view.status;
  const own = view.decisions.find(({ decided_by }) => decided_by === caller.principal);
  if (own || status !== 'pending') {
    checkAddsNothing({ ...view, status }, own, input);
    return [];
  }
  if (decision === 'approve') checkAgrees(view, option);

  const events: RunEvent[] = [
    ...escalated,
    { type: 'ApprovalDecided', approval_id, decision, comment, option },
  ];
  if (decision === 'reject' || view.decisions.length + 1 >= view.min_approvals)
    events.push({ type: 'ApprovalClosed', approval_id, status: statusAfter(decision) });
  return events;
}

function statusAfter(decision: Decision['decision']): 'approved' | 'rejected' {
  return decision === 'approve' ? 'approved' : 'rejected';
}

function checkApprover(run: Run, view: ApprovalView, caller: Caller): void {
  if (!isNamedApprover(view, caller)) {
    throw new Refusal(
      'auth.forbidden',
      'You are not an approver of this gate.',
      `Ask ${view.approvers.join(' or ')}.`,
    );
  }
  if (!view.allow_requester && caller.principal === run.created.by) {
    throw new Refusal(
      'auth.forbidden',
      'Whoever started the run may not decide this gate.',
      'Ask another approver.',
    );
  }
  if (view.barred?.includes(caller.principal)) {
    throw new Refusal(
      'auth.forbidden',
      "Whoever put or fired the run's trigger may not decide this gate.",
      'Ask another approver.',
    );
  }
}

function checkOption({ options }: ApprovalView, { decision, option }: Decision): void {
  if (decision === 'reject' || !options) {
    if (option === undefined) return;
    const message = options ? 'A rejection names no option.' : 'This request has no options.';
    throw new Refusal('input.invalid', message, 'Leave option out.');
  }
  if (option !== undefined && options.includes(option)) return;
  throw new Refusal(
    'input.invalid',
    option === undefined
      ? 'An approval of this request must name an option.'
      : `This request has no option ${JSON.stringify(option)}.`,
    `Give option as one of: ${options.join(', ')}.`,
    { options },
  );
}

function checkAgrees({ decisions: [first], status }: ApprovalView, option: string | undefined): void {
  if (!first?.option || first.option === option) return;
  throw new Refusal(
    'state.conflict',
    `${first.decided_by} has chosen ${JSON.stringify(first.option)}, and all approvers must choose the same.`,
    'Choose that too, or reject.',
    { status, option: first.option },
  );
}

/** A decision that cannot be stored any more is harmless only if nothing of it would be lost. */
function checkAddsNothing(
  { status, decisions }: ApprovalView,
  own: ApprovalView['decisions'][number] | undefined,
  { decision, option, comment }: Decision,
): void {
  const standing = own ?? (status === statusAfter(decision) ? decisions.at(-1) : undefined);
  const isSame = standing?.decision === decision && standing.option === option;
  if (isSame && (!comment || comment === own?.comment)) return;

  const closer = status === 'approved' || status === 'rejected' ? ` by ${decisions.at(-1)?.decided_by}` : '';
  const fact = own
    ? `You already chose to ${own.decision}${own.option ? ` with ${JSON.stringify(own.option)}` : ''}.`
    : `The approval is already ${status}${closer}.`;
  throw new Refusal(
    'state.conflict',
    comment ? `${fact} Your comment was not stored.` : fact,
    'A decision cannot be changed or added to. Read the run to see where it stands.',
    { status },
  );
}
