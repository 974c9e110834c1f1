import type { DomainEvent, JobMethods } from '@synod/contracts';
import type { Fold } from '@synod/eventing';
import { type Agenda, placeOf, put } from '../agenda.ts';

/** A kind of stream that is one job for a runner. Its category is also the prefix of its ids. */
export interface JobSource<Event extends DomainEvent = DomainEvent> {
  fold: Fold<Agenda, Event>;
  methods: JobMethods;
}

/** A job that must not wait for ever has `dueAtMs`. */
export function offerJob(agenda: Agenda, needs: string[], atMs: number, dueAtMs?: number): Agenda {
  const { org, run_id } = agenda;
  agenda.ended = false;
  return put(agenda, run_id, {
    offer: {
      org,
      id: run_id,
      run_id,
      needs: { role: 'runner', capabilities: needs, distinct_by: 'agent', excluded: [] },
      place: placeOf(agenda, 0, atMs),
      since_ms: atMs,
    },
    open_from_ms: 0,
    due_at_ms: dueAtMs,
  });
}

export function leaseJob(agenda: Agenda, expiresAtMs: number): Agenda {
  return put(agenda, agenda.run_id, {
    offer: agenda.entries.get(agenda.run_id)?.offer,
    due_at_ms: expiresAtMs,
  });
}

/** It keeps its place in the queue. */
export function offerJobAgain(agenda: Agenda): Agenda {
  const before = agenda.entries.get(agenda.run_id)?.offer;
  return put(agenda, agenda.run_id, { offer: before && { ...before }, open_from_ms: 0 });
}

export function endJob(agenda: Agenda): Agenda {
  agenda.ended = true;
  return put(agenda, agenda.run_id, undefined);
}
