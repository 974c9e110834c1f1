import { type Actor, type DomainEvent, isRefusal, Refusal, type StreamKind } from '@synod/contracts';
import type { Commit, StreamRef, Tombstone } from './ports/event-store.ts';
import { tombstoneOf } from './tombstone.ts';

/** What `evolve` knows of an event beyond its own fields. */
export interface EventOrigin {
  version: number;
  at_ms: number;
  actor: Actor;
}

/** How a stream's events add up to a state. */
export interface Fold<State, Event extends DomainEvent> {
  kind: StreamKind<Event>;
  initial(stream: StreamRef): State;
  /** May change `state` in place and return it, so that an event's cost does not grow with the history. */
  evolve(state: State, event: Event, origin: EventOrigin): State;
  /** Follows each tombstone. The state before the first may be of any part of the stream's start, or of none. */
  erased?(state: State, tombstone: Tombstone): State;
}

export interface Aggregate<State, Event extends DomainEvent> extends Fold<State, Event> {
  /** What follows by itself from a state. It is asked until it has nothing, and it all goes in one commit. */
  react?(state: State, nowMs: number): Event[];
  /** An event as notices carry it. Whatever folds this kind of stream from notices must not read what it leaves out. */
  inNotice?(event: Event): Event;
  /** Roughly the bytes that a state holds, which bounds the cache. */
  weigh?(state: State): number;
  /**
   * Lets a state that the cache has no room for go of its large values, if it can until it weighs `maxBytes`. Reading
   * one must then call `missed`, and the command is decided again on a state that is replayed whole.
   */
  lighten?(state: State, maxBytes: number, missed: () => never): void;
  /** Whether the stream is unlikely to move again, so that the cache need not keep it for long. */
  hasEnded?(state: State): boolean;
  /** The trace that a stream's commits belong to when their caller names none. */
  traceparent?(state: State): string | undefined;
}

/** The version that a commit of these events carries. */
export function schemaVersionOf({ versions }: StreamKind<DomainEvent>, events: DomainEvent[]): number {
  return events.reduce((highest, { type }) => Math.max(highest, versions.get(type) ?? 1), 1);
}

/** A commit's events in today's shape, and none for a tombstone. It refuses one that it could only guess at. */
export function eventsOf<Event extends DomainEvent>(kind: StreamKind<Event>, commit: Commit): Event[] {
  if (tombstoneOf(commit)) return [];
  const { schema_version, events } = commit;
  const unknown = events.find(({ type }) => !kind.versions.has(type));
  if (unknown) throw newerRelease(commit, `the event ${unknown.type}`);
  if (schema_version > kind.revisions.length + 1)
    throw newerRelease(commit, `schema version ${schema_version}`);
  let upcast = events;
  for (const revision of kind.revisions.slice(schema_version - 1)) {
    upcast = upcast.flatMap((event) => {
      const change = revision[event.type];
      return typeof change === 'function' ? change(event) : event;
    });
  }
  return upcast as Event[];
}

/** It is `unavailable`, since the same call will work once an upgrade is through. */
function newerRelease({ category, version }: Commit, unknown: string): Refusal {
  return new Refusal(
    'unavailable',
    `A newer release of Synod has written to this ${category}: this replica does not know ${unknown}, in commit ${version}.`,
    'Try again once every replica has been upgraded. Nothing is lost.',
    { reason: 'newer_release' },
  );
}

export function isFromNewerRelease(error: unknown): error is Refusal {
  return isRefusal(error, 'unavailable') && error.details?.reason === 'newer_release';
}

/** Whether a part of Synod is away, as opposed to one stream being at fault. */
export function isOutage(error: unknown): boolean {
  return isRefusal(error, 'unavailable') && !isFromNewerRelease(error);
}

export function applyCommit<State, Event extends DomainEvent>(
  fold: Fold<State, Event>,
  state: State,
  commit: Commit,
): State {
  return eventsOf(fold.kind, commit).reduce((before, event) => fold.evolve(before, event, commit), state);
}

/** Applies a decision and everything that follows from it. */
export function applyDecision<State, Event extends DomainEvent>(
  aggregate: Aggregate<State, Event>,
  before: State,
  decided: Event[],
  origin: EventOrigin,
): { state: State; events: Event[] } {
  let state = before;
  const events: Event[] = [];
  for (let next = decided; next.length > 0; next = aggregate.react?.(state, origin.at_ms) ?? []) {
    for (const event of next) {
      state = aggregate.evolve(state, event, origin);
      events.push(event);
    }
  }
  return { state, events };
}
