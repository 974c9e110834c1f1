import {
  configOf,
  type SessionEvent,
  type SessionItem,
  type SessionNews,
  type SessionProgress,
  spentInSession,
} from '@synod/contracts';
import type { Pack } from '../content.ts';
import { type EventOf, isClosing, type Session, waitingOrders } from '../state/session.ts';
import { close, connectAgain, currentSessionLease, isSessionHeldWith } from './lifecycle.ts';

/** A runner's news, with all that was said moved into a blob. */
export interface PackedReport {
  events: SessionEvent[];
  turnEnd?: EventOf<'TurnEnded'>;
  closed?: EventOf<'SessionClosed'>;
}

function isUnfinished(item: SessionItem): boolean {
  return 'status' in item && (item.status === 'pending' || item.status === 'in_progress');
}

/** `before` is the progress that the session has until this report. */
export function packed(news: SessionNews, pack: Pack, before?: SessionProgress): PackedReport {
  const { native_id, config_options, progress, turn_end, closed } = news;
  const items = news.items.map((item) => {
    const { start, end } = pack.add(item);
    return {
      id: item.id,
      type: item.type,
      start,
      end,
      ...(isUnfinished(item) && { unfinished: true as const }),
    };
  });
  const events: SessionEvent[] = [{ type: 'ReportStored', blob: pack.blob, items }];
  if (config_options)
    events.push({
      type: 'ConfigChanged',
      config: configOf(config_options),
      options: pack.add(config_options),
    });
  if (progress)
    events.push({
      type: 'ProgressChanged',
      progress: pack.add(progress),
      title: pack.add(progress.title),
      spent: spentInSession(before, progress),
    });
  if (native_id !== undefined) events.push({ type: 'SessionConnected', native_id });
  for (const { order, refusal } of news.settled)
    events.push({ type: 'OrderSettled', order, refusal: refusal && pack.add(refusal) });
  return {
    events,
    turnEnd: turn_end && { type: 'TurnEnded', outcome: turn_end.outcome, end: pack.add(turn_end) },
    closed: closed && {
      type: 'SessionClosed',
      reason: closed.reason,
      error: closed.error && pack.add(closed.error),
    },
  };
}

export function isRepeat(session: Session, token: string, number: number): boolean {
  return isSessionHeldWith(session, token) && number <= session.connection.reports;
}

export function takeReport(
  session: Session,
  { token, number }: { token: string; number: number },
  { events, turnEnd, closed }: PackedReport,
  nowMs: number,
): SessionEvent[] {
  if (isRepeat(session, token, number)) return [];
  currentSessionLease(session, token);
  const taken = turnEnd && session.turn ? [...events, turnEnd] : events;
  if (!closed) return taken;
  if (closed.reason === 'idle' && isWanted(session, events)) return [...taken, connectAgain(session, nowMs)];
  return [
    ...taken,
    ...close(turnEnd ? { ...session, turn: undefined } : session, closed.reason, closed.error),
  ];
}

/** An order may cross the runner's decision to close an idle session. */
function isWanted(session: Session, events: SessionEvent[]): boolean {
  const settled = events.map((event) => event.type === 'OrderSettled' && event.order);
  return !isClosing(session) && waitingOrders(session).some(({ number }) => !settled.includes(number));
}
