import {
  type Call,
  type CloseReason,
  Refusal,
  type SessionEvent,
  type SessionPart,
  sessionIdOf,
} from '@synod/contracts';
import { sha256 } from '@synod/eventing';
import { jobLeaseLost } from '../../jobs.ts';
import { type EventOf, isClosing, type Session } from '../state/session.ts';

/** A live runner takes a session within moments. */
export const PICKUP_MS = 15_000;

export function connectRequest(
  { key, traceparent }: Pick<Call, 'key' | 'traceparent'>,
  runner_id: string,
  nowMs: number,
): SessionEvent {
  return {
    type: 'ConnectRequested',
    call_key: key,
    runner_id,
    expires_at_ms: nowMs + PICKUP_MS,
    traceparent,
  };
}

export function reconnect(session: Session, call: Call, runnerId: string, nowMs: number): SessionEvent[] {
  checkNotClosing(session);
  const isNeeded = session.closed && session.connection.call_key !== call.key;
  return isNeeded ? [connectRequest(call, runnerId, nowMs)] : [];
}

/** Offers the session again, with the orders that wait. */
export function connectAgain({ connection }: Session, nowMs: number): SessionEvent {
  const { call_key: key, traceparent, runner_id } = connection;
  return connectRequest({ key, traceparent }, runner_id, nowMs);
}

function checkNotClosing(session: Session): void {
  if (!isClosing(session)) return;
  throw new Refusal(
    'state.conflict',
    'The session is being closed.',
    'In a moment, session.open reconnects it.',
  );
}

/** One that was closed on request stays closed until it is opened on request. */
export function checkWakeable(session: Session): void {
  checkNotClosing(session);
  if (session.closed?.reason !== 'requested') return;
  const hint = `Reconnect it with session.open and {"session": "${sessionIdOf(session.key)}"}.`;
  throw new Refusal('state.conflict', 'The session has been closed.', hint);
}

export function grantSession(
  { closed, connection }: Session,
  { runner_id, token, lease_sec }: { runner_id: string; token: string; lease_sec: number },
  nowMs: number,
): SessionEvent[] {
  if (closed || connection.lease || connection.runner_id !== runner_id) return [];
  const expires_at_ms = nowMs + lease_sec * 1000;
  return [{ type: 'SessionLeased', token_hash: sha256(token), lease_sec, expires_at_ms }];
}

export function isSessionHeldWith({ connection }: Session, token: string): boolean {
  return connection.lease?.token_hash === sha256(token);
}

export function currentSessionLease(session: Session, token: string): EventOf<'SessionLeased'> {
  const { lease } = session.connection;
  if (!lease || !isSessionHeldWith(session, token)) throw jobLeaseLost('session', 'unknown');
  if (session.closed) throw jobLeaseLost('session', 'ended');
  return lease;
}

/** A session that no runner holds has no agent to wait for. */
export function requestClose(session: Session): SessionEvent[] {
  if (session.closed || isClosing(session)) return [];
  return session.connection.lease ? [{ type: 'CloseRequested' }] : close(session, 'requested');
}

/** However it comes about, a close that was asked for counts as that. */
export function close(session: Session, cause: CloseReason, error?: SessionPart): SessionEvent[] {
  if (session.closed) return [];
  const reason = isClosing(session) ? 'requested' : cause;
  const closed: SessionEvent = { type: 'SessionClosed', reason, error };
  if (!session.turn) return [closed];
  const isCancelled = reason === 'requested' || session.turn.isCancelling;
  return [closed, { type: 'TurnEnded', outcome: isCancelled ? 'cancelled' : 'error' }];
}

/** Gives up on the runner, unless the session has moved on since that was judged. */
export function abandonSession(session: Session, { connection: judged }: Session): SessionEvent[] {
  const { number, lease } = session.connection;
  const isSame = number === judged.number && lease?.token_hash === judged.lease?.token_hash;
  return isSame ? close(session, 'runner_lost') : [];
}
