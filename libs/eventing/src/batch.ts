import { randomUUID } from 'node:crypto';
import {
  type Actor,
  auditFacts,
  type DomainEvent,
  isRefusal,
  type Json,
  type Refusal,
} from '@synod/contracts';
import { type Aggregate, applyDecision, schemaVersionOf } from './aggregate.ts';
import type { Author } from './author.ts';
import type { Idempotency } from './idempotency.ts';
import type { Commit } from './ports/event-store.ts';
import type { Folded } from './replay.ts';
import { erasedRefusal } from './tombstone.ts';

export interface Command<State, Event, Answer> extends Omit<Author, 'actor'> {
  org: string;
  key: string;
  actor: Actor | ((state: State) => Actor);
  tracestate?: string;
  idempotency?: Idempotency;
  /** The key was minted for this call, so there is nothing to load. */
  isNew?: boolean;
  /** Pure. It throws a `Refusal` to say no, and may be asked again on a newer state. */
  decide(state: State, nowMs: number): Event[];
  /** A second decision for the same commit, on the state that the first one's events led to. It must not refuse. */
  andThen?(state: State, nowMs: number): Event[];
  /** Reads the state that the events led to. The result must share nothing that `evolve` changes. */
  answer(state: State, events: Event[]): Answer;
  /** What a repeat is answered with, for an answer that must not be stored. Undefined leaves the key unused. */
  remember?(state: State): Answer | undefined;
}

export type BatchEntry<State, Event> =
  | { command: Command<State, Event, unknown> }
  | { look(state: State, version: number): unknown; recentVersion?: number };

/** What an entry comes to, provided that the state it saw is the stored one. */
export type EntryOutcome = ({ answer: unknown } | { error: unknown }) & { commit?: Commit };

export interface Batch {
  /** For the first entries; after a fault, not for all. */
  outcomes: EntryOutcome[];
  /** False if a fault left the state half changed. */
  isSound: boolean;
}

/** Runs entries one after another, each on the state that those before it would leave. It changes `folded`. */
export function runBatch<State, Event extends DomainEvent>(
  aggregate: Aggregate<State, Event>,
  folded: Folded<State>,
  entries: BatchEntry<State, Event>[],
  nowMs: number,
): Batch {
  if (folded.erased) {
    const refusal = erasedRefusal.bind(null, folded.stream, folded.erased);
    folded.state = aggregate.initial(folded.stream);
    return { outcomes: entries.map((entry) => onErased(folded.state, entry, refusal, nowMs)), isSound: true };
  }
  const outcomes: EntryOutcome[] = [];
  for (const entry of entries) {
    let isChanging = false;
    try {
      if ('look' in entry) {
        outcomes.push({ answer: entry.look(folded.state, folded.version) });
        continue;
      }
      const { command } = entry;
      const decided = command.decide(folded.state, nowMs);
      // A key binds its answer even when nothing changed, so it gets a commit without events.
      isChanging = decided.length > 0 || (command.idempotency !== undefined && !command.remember);
      outcomes.push(
        isChanging
          ? commit(aggregate, folded, command, decided, nowMs)
          : { answer: command.answer(folded.state, []) },
      );
    } catch (error) {
      outcomes.push({ error });
      if (isChanging || !isRefusal(error)) return { outcomes, isSound: false };
    }
  }
  return { outcomes, isSound: true };
}

/** An erased stream looks like one that was never written, but it takes no commit, and `not_found` says why. */
function onErased<State, Event>(
  empty: State,
  entry: BatchEntry<State, Event>,
  refusal: (absent?: Refusal) => Refusal,
  nowMs: number,
): EntryOutcome {
  try {
    if ('look' in entry) return { answer: entry.look(empty, 0) };
    const { command } = entry;
    return command.decide(empty, nowMs).length > 0
      ? { error: refusal() }
      : { answer: command.answer(empty, []) };
  } catch (error) {
    return { error: isRefusal(error, 'not_found') ? refusal(error) : error };
  }
}

function commit<State, Event extends DomainEvent>(
  aggregate: Aggregate<State, Event>,
  folded: Folded<State>,
  command: Command<State, Event, unknown>,
  decided: Event[],
  nowMs: number,
): EntryOutcome {
  const actor = typeof command.actor === 'function' ? command.actor(folded.state) : command.actor;
  const origin = { version: folded.version + 1, at_ms: nowMs, actor };
  const first = applyDecision(aggregate, folded.state, decided, origin);
  const further = command.andThen?.(first.state, nowMs) ?? [];
  const { state, events: later } = applyDecision(aggregate, first.state, further, origin);
  const events = first.events.concat(later);
  const answer = command.answer(state, events);
  const idempotency =
    command.idempotency && keyed(command.idempotency, command.remember ? command.remember(state) : answer);
  const { org, category, key } = folded.stream;
  folded.state = state;
  folded.version = origin.version;
  return {
    answer,
    commit: {
      org,
      category,
      key,
      version: origin.version,
      at_ms: nowMs,
      actor,
      id: randomUUID(),
      schema_version: schemaVersionOf(aggregate.kind, events),
      operation: command.operation,
      audit:
        command.audit && events.length > 0
          ? auditFacts(command.audit, answer, `${category}_${key}`)
          : undefined,
      traceparent: command.traceparent ?? aggregate.traceparent?.(state),
      tracestate: command.tracestate,
      idempotency,
      events,
    },
  };
}

function keyed(idempotency: Idempotency, answer: unknown): Commit['idempotency'] {
  return answer === undefined ? undefined : { ...idempotency, answer: answer as Json };
}
