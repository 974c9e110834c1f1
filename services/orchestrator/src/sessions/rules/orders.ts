import { abridged, notFound, Refusal, type SessionEvent } from '@synod/contracts';
import { openRequests, type Session } from '../state/session.ts';
import type { TranscriptIndex } from '../state/transcript.ts';
import { checkWakeable } from './lifecycle.ts';

export function checkPromptable(session: Session): void {
  checkWakeable(session);
  if (!session.turn) return;
  const hint = 'Wait for it with session.status and wait_ms, or end it with session.cancel.';
  throw new Refusal('session.busy', 'The agent is in the middle of a turn.', hint);
}

export function checkDecidable(
  session: Session,
  transcript: TranscriptIndex,
  type: 'approval' | 'question',
  id: string,
): void {
  if (openRequests(session).some((request) => request.id === id && request.type === type)) return;
  const hint = 'session.status has the turn, and the approvals and questions that wait.';
  if (transcript.find(id)?.type !== type) throw notFound(type, abridged(id), hint);
  const why = session.closed ? 'the session has closed' : 'it has been settled or withdrawn';
  throw new Refusal('state.conflict', `The ${type} no longer waits: ${why}.`, hint);
}

export function orderCancel(session: Session): SessionEvent[] {
  return session.turn && !session.turn.isCancelling ? [{ type: 'CancelRequested' }] : [];
}
