import type { DomainEvent, JobMethods } from '@synod/contracts';
import type { Fold } from '@synod/eventing';
import { type Agenda, type Needs, put } from '../agenda.ts';
import { placeOf } from '../place.ts';

/** A kind of stream that is one job for a runner. Its category is also the prefix of its ids. */
export interface JobSource<Event extends DomainEvent = DomainEvent> {
  fold: Fold<Agenda, Event>;
  methods: JobMethods;
}

/** A job that must not wait for ever has `dueAtMs`. */
export function offerJob(
  agenda: Agenda,
  needs: Pick<Needs, 'capabilities' | 'is_exempt'>,
  atMs: number,
  dueAtMs?: number,
): Agenda {
  const { stream, stream_id } = agenda;
  agenda.ended = false;
  return put(agenda, stream_id, {
    offer: {
      org: stream.org,
      id: stream_id,
      stream_id,
      root_id: stream_id,
      needs: { role: 'runner', distinct_by: 'agent', excluded: [], ...needs, ...agenda.belonging },
      place: placeOf(agenda, 0, atMs),
      since_ms: atMs,
    },
    open_from_ms: 0,
    due_at_ms: dueAtMs,
  });
}

export function leaseJob(
  agenda: Agenda,
  { expires_at_ms, lease_sec }: { expires_at_ms: number; lease_sec: number },
): Agenda {
  return put(agenda, agenda.stream_id, {
    offer: agenda.entries.get(agenda.stream_id)?.offer,
    due_at_ms: expires_at_ms,
    lease_ms: lease_sec * 1000,
  });
}

/** It keeps its place in the queue. */
export function offerJobAgain(agenda: Agenda): Agenda {
  const before = agenda.entries.get(agenda.stream_id)?.offer;
  return put(agenda, agenda.stream_id, { offer: before && { ...before }, open_from_ms: 0 });
}

export function endJob(agenda: Agenda): Agenda {
  agenda.ended = true;
  return put(agenda, agenda.stream_id, undefined);
}
