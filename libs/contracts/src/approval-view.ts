import type { RunEventOf } from './events/run.ts';
import { isAmong } from './identity.ts';
import { jsonBytes } from './limits.ts';
import type { ApprovalView, EarlierDecision } from './operations/approvals.ts';
import { isoTime } from './time.ts';
import { firstChars, truncate } from './truncation.ts';

const EARLIER_DECISIONS = 20;
const LISTED_SUBJECT_BYTES = 64 * 1024;
const LISTED_TEXT_LENGTH = 2000;

// The orchestrator and the projector both fold approvals with these, so the two cannot differ.

/** The latest decisions in a run, by node. A list is replaced and never edited, so views share it. */
export type DecisionsByNode = Map<string, EarlierDecision[]>;

export function requestedApproval(
  runId: string,
  event: RunEventOf<'ApprovalRequested'>,
  atMs: number,
  decided: DecisionsByNode,
): ApprovalView {
  const { approval_id, step_id, node, message, subject, digest, expires_at_ms, options, escalation } = event;
  return {
    approval_id,
    run_id: runId,
    step_id,
    node,
    status: 'pending',
    message,
    subject,
    digest,
    approvers: event.approvers,
    min_approvals: event.min_approvals,
    allow_requester: event.allow_requester,
    ...(event.barred && { barred: event.barred }),
    ...(options && { options }),
    ...(escalation && { escalation: { at: isoTime(escalation.at_ms), add: escalation.add, done: false } }),
    decisions: [],
    earlier_decisions: decided.get(node) ?? [],
    requested_at: isoTime(atMs),
    expires_at: expires_at_ms === null ? null : isoTime(expires_at_ms),
  };
}

/** A decision is also added to `decided`, for the node's later requests. */
export function changedApproval(
  approval: ApprovalView,
  event: RunEventOf<'ApprovalDecided' | 'ApprovalEscalated' | 'ApprovalClosed'>,
  principal: string,
  atMs: number,
  decided: DecisionsByNode,
): ApprovalView {
  const { approval_id, node, digest, escalation } = approval;
  switch (event.type) {
    case 'ApprovalClosed':
      return { ...approval, status: event.status };
    case 'ApprovalEscalated':
      return {
        ...approval,
        approvers: event.approvers,
        escalation: escalation && { ...escalation, done: true },
      };
    case 'ApprovalDecided': {
      const { decision, comment, option } = event;
      const made = { decision, decided_by: principal, comment, ...(option && { option }), at: isoTime(atMs) };
      decided.set(
        node,
        [...(decided.get(node) ?? []), { ...made, approval_id, digest }].slice(-EARLIER_DECISIONS),
      );
      return { ...approval, decisions: [...approval.decisions, made] };
    }
  }
}

/** Whether a person is among those whom a request names. One that names nobody is for any approver. */
export function isNamedApprover(
  { approvers }: Pick<ApprovalView, 'approvers'>,
  person: { principal: string; groups: readonly string[] },
): boolean {
  return approvers.length === 0 || isAmong(approvers, person);
}

/** An approval as a list shows it, with whatever is long cut short. */
export function listedApproval(approval: ApprovalView): ApprovalView {
  const { subject, message, decisions, earlier_decisions } = approval;
  const subjectIsLong = jsonBytes(subject) > LISTED_SUBJECT_BYTES;
  const texts = [message, ...[...decisions, ...earlier_decisions].map(({ comment }) => comment ?? '')];
  if (!subjectIsLong && texts.every((text) => text.length <= LISTED_TEXT_LENGTH)) return approval;
  return {
    ...approval,
    truncated: true,
    subject: subjectIsLong ? truncate(subject, LISTED_SUBJECT_BYTES) : subject,
    message: shortened(message),
    decisions: decisions.map(withShortComment),
    earlier_decisions: earlier_decisions.map(withShortComment),
  };
}

function shortened(text: string): string {
  return firstChars(text, LISTED_TEXT_LENGTH);
}

function withShortComment<Made extends { comment: string | null }>(made: Made): Made {
  return { ...made, comment: made.comment && shortened(made.comment) };
}
