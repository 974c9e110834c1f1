import { listingAfter, type SessionEvent } from '@synod/contracts';
import type { EventOrigin } from '@synod/eventing';
import type { EventOf, Notification, Order, OrderEvent, Session } from './session.ts';

/** A call is repeated within moments, if at all. */
const FINISHED_ORDERS_KEPT = 32;
const NOTIFICATIONS_KEPT = 100;

export function createdSession(key: string, event: EventOf<'SessionCreated'>, origin: EventOrigin): Session {
  return {
    key,
    version: origin.version,
    created: { ...event, at_ms: origin.at_ms },
    listing: listingAfter(undefined, event, origin),
    // The same commit asks for the real one.
    connection: { number: 0, call_key: '', runner_id: '', expires_at_ms: 0, reports: 0, isReady: false },
    wasPrompted: false,
    config: {},
    orders: [],
    requests: [],
    notifications: [],
  };
}

export function sessionAfter(session: Session, event: SessionEvent, origin: EventOrigin): Session {
  const listing = listingAfter(session.listing, event, origin);
  return { ...session, ...changeOf(session, event, origin), listing, version: origin.version };
}

function changeOf(session: Session, event: SessionEvent, origin: EventOrigin): Partial<Session> {
  const { connection, turn, orders } = session;
  const { version } = origin;
  switch (event.type) {
    case 'ConnectRequested':
      return { closed: undefined, connection: { ...event, number: version, reports: 0, isReady: false } };
    case 'SessionLeased':
      return { connection: { ...connection, lease: event } };
    case 'SessionConnected':
      return { connection: { ...connection, isReady: true }, native_id: event.native_id };
    case 'TurnStarted':
      return {
        orders: withOrder(orders, event, version),
        turn: { number: version, isCancelling: false },
        preview: event.preview,
      };
    case 'CancelRequested':
      return { orders: withOrder(orders, event, version), turn: turn && { ...turn, isCancelling: true } };
    case 'RequestDecided':
    case 'ConfigRequested':
    case 'CloseRequested':
      return { orders: withOrder(orders, event, version) };
    case 'OrderSettled': {
      const outcome = { status: 'settled', refusal: event.refusal } as const;
      return {
        orders: orders.map((order) => (order.number === event.order ? { ...order, ...outcome } : order)),
      };
    }
    case 'ReportStored':
      return afterReport(session, event, origin);
    case 'ConfigChanged':
      return { config: event.config, options: event.options };
    case 'ProgressChanged':
      return { progress: event };
    case 'TurnEnded':
      return afterTurn(session, event, origin);
    case 'NotificationsAcked':
      return { notifications: session.notifications.filter((each) => each.version > event.through_version) };
    case 'SessionClosed':
      return {
        closed: event,
        orders: orders.map((order) => (order.status === 'waiting' ? { ...order, status: 'dropped' } : order)),
        requests: [],
        notifications: session.notifications.filter(({ request }) => !request),
      };
    case 'SessionDeleted':
      return { deleted: event };
    case 'SessionCreated':
    case 'BlobReserved':
    case 'SessionErased':
    case 'EffectRequested':
    case 'EffectStarted':
    case 'EffectFailed':
    case 'EffectSettled':
      return {};
  }
}

function withOrder(orders: readonly Order[], event: OrderEvent, number: number): Order[] {
  const kept = orders.filter(
    ({ status }, index) => status === 'waiting' || index >= orders.length - FINISHED_ORDERS_KEPT,
  );
  return [...kept, { number, event, status: 'waiting' }];
}

function afterReport(
  session: Session,
  { blob, items }: EventOf<'ReportStored'>,
  { version, at_ms }: EventOrigin,
): Partial<Session> {
  const requests = new Map(session.requests.map((request) => [request.id, request]));
  const news: Notification[] = [];
  for (const { id, type, start, end, unfinished } of items) {
    if (type !== 'approval' && type !== 'question') continue;
    if (unfinished && !requests.has(id)) news.push({ version, at_ms, request: { id, type } });
    if (unfinished) requests.set(id, { id, type, part: { blob, start, end } });
    else requests.delete(id);
  }
  return {
    connection: { ...session.connection, reports: session.connection.reports + 1 },
    wasPrompted: session.wasPrompted || items.some(({ type }) => type === 'prompt'),
    requests: [...requests.values()],
    notifications: [...session.notifications, ...news].filter(
      ({ request }) => !request || requests.has(request.id),
    ),
  };
}

function afterTurn(
  { turn, closed, ending: previous, notifications }: Session,
  { outcome, end }: EventOf<'TurnEnded'>,
  { version, at_ms }: EventOrigin,
): Partial<Session> {
  return {
    turn: undefined,
    ending: { turn: turn?.number ?? 0, outcome, end, closed, previous },
    notifications: [...notifications, { version, at_ms, outcome }].slice(-NOTIFICATIONS_KEPT),
  };
}
