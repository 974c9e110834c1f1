import { z } from 'zod';

export interface DomainEvent {
  type: string;
}

/** Turns an event as it was stored before a schema version into what that version would have stored. */
export type Upcaster = (stored: DomainEvent) => DomainEvent | DomainEvent[];

/**
 * The events that one schema version added or changed. `new` marks a new type, or a new field that an
 * older replica must not overlook. A field that it may overlook needs no version.
 */
export type Revision<Type extends string> = { [Changed in Type]?: Upcaster | 'new' };

/** A kind of stream, and how to read what earlier releases stored in it. */
export interface StreamKind<Event extends DomainEvent> {
  /** Lower-case letters. It stands in keys and subjects. */
  category: string;
  /** The shape of each event. Snapshot tests pin it; stored events are trusted, not parsed. */
  events: z.ZodType<Event>;
  /** Entry n tells what schema version n + 2 changed. Once released, an entry is never edited. */
  revisions: readonly Revision<string>[];
  /**
   * Each type's version: the last schema version that changed it. A commit carries the highest among its
   * events, so a new event keeps an older replica out of only those streams that hold it.
   */
  versions: ReadonlyMap<string, number>;
}

export function streamKind<Event extends DomainEvent>(
  category: string,
  events: z.ZodType<Event> & { options: readonly { shape: { type: { value: string } } }[] },
  revisions: readonly Revision<NoInfer<Event>['type']>[] = [],
): StreamKind<Event> {
  const types = events.options.map(({ shape }) => shape.type.value);
  const versionOf = (type: string): number => revisions.findLastIndex((revision) => type in revision) + 2;
  return { category, events, revisions, versions: new Map(types.map((type) => [type, versionOf(type)])) };
}

export function event<Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) {
  return z.object({ type: z.literal(type), ...shape });
}

export function isStreamKind(value: unknown): value is StreamKind<DomainEvent> {
  return typeof value === 'object' && value !== null && 'category' in value && 'revisions' in value;
}
