import { type Call, hasRole, isoTime, Refusal, reaches, reachOf, SYSTEM_ACTOR } from '@synod/contracts';
import type { Commit, StreamRef, Tombstone } from './ports/event-store.ts';

const ERASED = 'Erased';

/** A commit without its place. Its schema version makes a release that knows no tombstones leave the stream alone. */
export function tombstoneContent(tombstone: Tombstone): Omit<Commit, keyof StreamRef | 'version' | 'id'> {
  const event = { type: ERASED, ...tombstone };
  return { schema_version: 2, at_ms: tombstone.erased_at_ms, actor: SYSTEM_ACTOR, events: [event] };
}

export function tombstoneOf({ events: [event] }: Pick<Commit, 'events'>): Tombstone | undefined {
  if (event?.type !== ERASED) return undefined;
  const { type: _type, ...tombstone } = event;
  return tombstone as Tombstone;
}

/** What a refusal would have been had there never been such a stream, and the team that may know better. */
const disguises = new WeakMap<Refusal, { absent: Refusal; team?: string }>();

export function erasedRefusal(
  { category }: StreamRef,
  { erased_at_ms, team }: Tombstone,
  absent?: Refusal,
): Refusal {
  const refusal = new Refusal(
    'not_found',
    `This ${category} has been erased.`,
    'An erasure cannot be undone.',
    {
      erased_at: isoTime(erased_at_ms),
    },
  );
  if (absent) disguises.set(refusal, { absent, team });
  return refusal;
}

/** To another team, or where the call is not known, an erased thing is one that never was. */
export function refusalFor(call: Call | undefined, refusal: Refusal): Refusal {
  const disguise = disguises.get(refusal);
  if (!disguise) return refusal;
  const mayKnow =
    call && (reaches(reachOf(call), disguise.team) || hasRole(call.caller, 'viewer', disguise.team));
  return mayKnow ? refusal : disguise.absent;
}

export function isErased(error: unknown): error is Refusal {
  return error instanceof Refusal && error.details?.erased_at !== undefined;
}
