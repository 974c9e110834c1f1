import { isoTime, Refusal, SYSTEM_ACTOR } from '@synod/contracts';
import type { Commit, StreamRef, Tombstone } from './ports/event-store.ts';

const ERASED = 'Erased';

/** A commit without its place. To a release that knows no tombstones it is an unknown event, so that leaves the stream alone. */
export function tombstoneContent(tombstone: Tombstone): Omit<Commit, keyof StreamRef | 'version' | 'id'> {
  const event = { type: ERASED, ...tombstone };
  return { schema_version: 1, at_ms: tombstone.erased_at_ms, actor: SYSTEM_ACTOR, events: [event] };
}

export function tombstoneOf({ events: [event] }: Pick<Commit, 'events'>): Tombstone | undefined {
  if (event?.type !== ERASED) return undefined;
  const { type: _type, ...tombstone } = event;
  return tombstone as Tombstone;
}

export function erasedRefusal({ category }: StreamRef, { erased_at_ms }: Tombstone): Refusal {
  return new Refusal('not_found', `This ${category} has been erased.`, 'An erasure cannot be undone.', {
    erased_at: isoTime(erased_at_ms),
  });
}

export function isErased(error: unknown): error is Refusal {
  return error instanceof Refusal && error.details?.erased_at !== undefined;
}
