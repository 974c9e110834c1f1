import { type DeliveryView, isoTime, type NotificationType, sortByTime } from '@synod/contracts';
import { type Environment, fromStore, type Row, type View } from '@synod/eventing';
import type { EventRef } from './announcer.ts';

export const KEEP_DELIVERY_MS = 7 * 86_400_000;
const SHOWN = 100;

/** One event for one subscription. It holds ids, and no text that a user wrote. */
export interface Parcel
  extends Pick<DeliveryView, 'id' | 'about' | 'status' | 'attempts' | 'response_status' | 'error'> {
  subscription_id: string;
  type: NotificationType;
  event: EventRef;
  at_ms: number;
  /** When the connector found the event. Its day of tries counts from here. */
  found_at_ms: number;
  tried_at_ms: number | null;
  due_at_ms: number;
}

const parcels: View<Parcel> = { name: 'deliveries', filters: ['subscription_id', 'status'] };

/**
 * A row's version rises with each try and is highest once it has arrived. So neither an event that is found again
 * nor a second replica's failed try brings back what is settled.
 */
function rowOf(parcel: Parcel): Row<Parcel> {
  const { id, event, status, attempts, due_at_ms, found_at_ms } = parcel;
  const version = { pending: attempts, failed: 1e9, delivered: 2e9 }[status];
  const place = [event.version, event.index].map((number) => String(number).padStart(9, '0')).join('');
  const sort = sortByTime(due_at_ms, `${place}${id}`);
  return {
    org: event.org,
    id,
    version,
    sort,
    body: parcel,
    discard_after_ms: found_at_ms + KEEP_DELIVERY_MS,
  };
}

function deliveryOf(parcel: Parcel): DeliveryView {
  const { id, type, about, at_ms, status, attempts, tried_at_ms, due_at_ms, response_status, error } = parcel;
  const last_attempt_at = tried_at_ms === null ? null : isoTime(tried_at_ms);
  const next_attempt_at = status === 'pending' ? isoTime(due_at_ms) : null;
  return {
    id,
    type,
    about,
    at: isoTime(at_ms),
    status,
    attempts,
    last_attempt_at,
    next_attempt_at,
    response_status,
    error,
  };
}

/** The deliveries of every subscription, in the order in which they are due. */
export class Outbox {
  constructor(private readonly env: Environment) {}

  put(some: Parcel[]): Promise<void> {
    return fromStore(this.env.log, this.env.views.put(parcels, some.map(rowOf)));
  }

  async next(org: string, subscription_id: string): Promise<Parcel[]> {
    const query = { org, where: { subscription_id, status: 'pending' }, limit: SHOWN };
    return (await fromStore(this.env.log, this.env.views.list(parcels, query))).map(({ body }) => body);
  }

  async recent(
    org: string,
    subscription_id: string,
    status?: DeliveryView['status'],
  ): Promise<DeliveryView[]> {
    const query = { org, where: { subscription_id, status }, descending: true, limit: SHOWN };
    const rows = await fromStore(this.env.log, this.env.views.list(parcels, query));
    return rows
      .map(({ body }) => body)
      .sort((a, b) => b.at_ms - a.at_ms || b.event.index - a.event.index)
      .map(deliveryOf);
  }

  /** By the subscription's id. */
  async count(org: string, status: DeliveryView['status']): Promise<Map<string, number>> {
    const query = { org, where: { status }, by: ['subscription_id'] } as const;
    const sums = await fromStore(this.env.log, this.env.views.sum(parcels, query));
    return new Map(sums.map(({ group, rows }) => [group.subscription_id ?? '', rows]));
  }
}
