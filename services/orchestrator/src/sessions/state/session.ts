import type {
  ItemType,
  SessionConfig,
  SessionEvent,
  SessionListing,
  SessionPart,
  SessionState,
  TurnOutcome,
} from '@synod/contracts';

export type EventOf<Type extends SessionEvent['type']> = Extract<SessionEvent, { type: Type }>;

export const orderTypes = [
  'TurnStarted',
  'RequestDecided',
  'CancelRequested',
  'ConfigRequested',
  'CloseRequested',
] as const;
export type OrderEvent = EventOf<(typeof orderTypes)[number]>;

export interface Order {
  number: number;
  event: OrderEvent;
  /** `dropped`: the session closed before its runner had settled it. */
  status: 'waiting' | 'settled' | 'dropped';
  refusal?: SessionPart;
}

/** One life of the agent's process. */
export interface AgentConnection extends Omit<EventOf<'ConnectRequested'>, 'type'> {
  number: number;
  lease?: EventOf<'SessionLeased'>;
  reports: number;
  isReady: boolean;
}

/** An approval or a question that the agent waits on. */
export interface Request {
  id: string;
  type: ItemType;
  part: SessionPart;
}

export interface TurnEnding extends Omit<EventOf<'TurnEnded'>, 'type'> {
  /** The number of the order that started the turn. */
  turn: number;
  /** The close that cut it short. */
  closed?: EventOf<'SessionClosed'>;
  previous?: TurnEnding;
}

export interface Notification {
  version: number;
  at_ms: number;
  outcome?: TurnOutcome;
  request?: Pick<Request, 'id' | 'type'>;
}

/** It is replaced, never changed, so an answer may share it. What was said is in blobs; this only says where. */
export interface Session {
  readonly key: string;
  readonly version: number;
  readonly created: EventOf<'SessionCreated'> & { at_ms: number };
  readonly listing: SessionListing;
  /** The latest. */
  readonly connection: AgentConnection;
  readonly closed?: EventOf<'SessionClosed'>;
  readonly deleted?: EventOf<'SessionDeleted'>;
  readonly native_id?: string;
  readonly wasPrompted: boolean;
  readonly config: SessionConfig;
  readonly options?: SessionPart;
  readonly progress?: EventOf<'ProgressChanged'>;
  readonly preview?: SessionPart;
  /** The one under way. */
  readonly turn?: { number: number; isCancelling: boolean };
  /** Of the last turn that ended. */
  readonly ending?: TurnEnding;
  /** All that wait, and the latest of the others. */
  readonly orders: readonly Order[];
  readonly requests: readonly Request[];
  readonly notifications: readonly Notification[];
}

export function waitingOrders({ orders }: Session): Order[] {
  return orders.filter(({ status }) => status === 'waiting');
}

/** The order that a call gave when it was made before. */
export function orderOfCall({ orders }: Session, callKey: string): Order | undefined {
  return orders.find(({ event }) => 'call_key' in event && event.call_key === callKey);
}

export function isClosing(session: Session): boolean {
  return waitingOrders(session).some(({ event }) => event.type === 'CloseRequested');
}

/** Those that still need a caller: a decision or a cancel on its way to the agent has dealt with the others. */
export function openRequests(session: Session): Request[] {
  if (session.turn?.isCancelling || isClosing(session)) return [];
  const decided = waitingOrders(session).map(({ event }) => event.type === 'RequestDecided' && event.item_id);
  return session.requests.filter(({ id }) => !decided.includes(id));
}

export function stateOf(session: Session): SessionState {
  if (session.closed) return 'CLOSED';
  if (!session.connection.isReady) return 'OPENING';
  const [request] = openRequests(session);
  if (request) return request.type === 'approval' ? 'ASKING' : 'QUESTIONING';
  return session.turn ? 'RUNNING' : 'IDLE';
}

export function endingOf(session: Session, turn: number): TurnEnding | undefined {
  let { ending } = session;
  while (ending && ending.turn > turn) ending = ending.previous;
  return ending?.turn === turn ? ending : undefined;
}

/** Whether a caller that waits for a turn has something to be told. */
export function needsCaller(session: Session, turn: number | undefined): boolean {
  return turn === undefined || session.turn?.number !== turn || openRequests(session).length > 0;
}
