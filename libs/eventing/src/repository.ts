import { type DomainEvent, isRefusal, type Json, type Refusal, unavailable } from '@synod/contracts';
import { LRUCache } from 'lru-cache';
import { type Aggregate, isFromNewerRelease } from './aggregate.ts';
import { type BatchEntry, type Command, type EntryOutcome, runBatch } from './batch.ts';
import { pause } from './clock.ts';
import { findFirstAnswer, type Idempotency } from './idempotency.ts';
import { type Commit, type StreamRef, streamName } from './ports/event-store.ts';
import { type Folded, replay, unfolded } from './replay.ts';
import { announceWrite } from './rest.ts';
import type { Environment } from './service.ts';
import { StateCache, ValueMissed } from './state-cache.ts';
import { fromStore } from './store-errors.ts';
import { TransientMap } from './transient.ts';

export type { Command } from './batch.ts';

/** More would save little, and keep the first of them waiting while the rest are decided. */
const ENTRIES_AT_ONCE = 64;
/** Only replicas that disagree on who has a stream conflict, and each conflict means that the other got on. */
const MAX_CONFLICTS = 50;
const MAX_UNKNOWN_OUTCOMES = 3;
const REMEMBERED_PARKED_STREAMS = 10_000;

type Waiting<State, Event> = BatchEntry<State, Event> & {
  resolve(answer: unknown): void;
  reject(error: unknown): void;
};

/**
 * The one command loop: load, decide, append, retry. Whatever waits for a stream is decided in turn and
 * stored in one round trip. States are cached, and the store's version check keeps that right. A batch that
 * appends nothing has no such check, so it is confirmed against the store.
 */
export class Repository<State, Event extends DomainEvent> {
  /** A stream has a queue for as long as it is being worked on. */
  private readonly queues = new TransientMap<string, Waiting<State, Event>[]>();
  private readonly cache: StateCache<State, Event>;
  /** A process never learns a newer release's events, so it does not replay these streams again. */
  private readonly parked = new LRUCache<string, Refusal>({ max: REMEMBERED_PARKED_STREAMS });

  constructor(
    private readonly env: Environment,
    private readonly aggregate: Aggregate<State, Event>,
  ) {
    this.cache = new StateCache(aggregate, env.clock);
  }

  /**
   * Looks at a stream's current state, perhaps more than once. The result must share nothing that `evolve` changes.
   * A caller that is content with `recentVersion` or any later one saves a round trip, if the cache has it.
   */
  read<Answer>(
    org: string,
    key: string,
    look: (state: State, version: number) => Answer,
    recentVersion?: number,
  ): Promise<Answer> {
    return this.enqueue(this.streamOf(org, key), { look, recentVersion }) as Promise<Answer>;
  }

  async execute<Answer>(command: Command<State, Event, Answer>): Promise<Answer> {
    const { org, key, idempotency } = command;
    const first = idempotency && (await this.firstAnswer(org, idempotency));
    if (first !== undefined) return first as Answer;
    try {
      return (await this.enqueue(this.streamOf(org, key), { command })) as Answer;
    } catch (error) {
      // The state may have refused this very command, stored by its twin since the key was looked up.
      const twin = idempotency && isRefusal(error) ? await this.firstAnswer(org, idempotency) : undefined;
      if (twin === undefined) throw error;
      return twin as Answer;
    }
  }

  /** For a handler that must look before it does anything else, such as asking another service. */
  firstAnswer(org: string, idempotency: Idempotency | undefined): Promise<Json | undefined> {
    return fromStore(this.env.log, findFirstAnswer(this.env.events, org, idempotency));
  }

  onEviction(listener: (folded: Folded<State>) => void): void {
    this.cache.evictionListeners.push(listener);
  }

  get category(): string {
    return this.aggregate.kind.category;
  }

  streamOf(org: string, key: string): StreamRef {
    return { org, category: this.category, key };
  }

  private enqueue(stream: StreamRef, entry: BatchEntry<State, Event>): Promise<unknown> {
    const refusal = this.parked.get(streamName(stream));
    if (refusal) return Promise.reject(refusal);
    return new Promise((resolve, reject) => {
      const waiting = { ...entry, resolve, reject };
      const queue = this.queues.get(streamName(stream));
      if (queue) queue.push(waiting);
      else void this.drain(stream, [waiting]);
    });
  }

  private async drain(stream: StreamRef, queue: Waiting<State, Event>[]): Promise<void> {
    this.queues.set(streamName(stream), queue);
    for (let conflicts = 0; queue.length > 0; ) {
      const entries = queue.splice(0, ENTRIES_AT_ONCE);
      try {
        const left = await this.attempt(stream, entries, conflicts === 0);
        conflicts = left.length < entries.length ? 0 : conflicts + 1;
        if (conflicts >= MAX_CONFLICTS) throw unavailable('Too many writers are changing this at once.');
        if (conflicts > 1) await pause(this.env.clock, Math.random() * Math.min(conflicts * 5, 100));
        queue.unshift(...left);
      } catch (error) {
        conflicts = 0;
        if (error instanceof ValueMissed) {
          queue.unshift(...entries);
          continue;
        }
        if (isFromNewerRelease(error)) this.park(streamName(stream), error);
        for (const entry of entries) entry.reject(error);
      }
    }
    this.queues.delete(streamName(stream));
  }

  private park(stream: string, refusal: Refusal): void {
    if (this.parked.has(stream)) return;
    const consumer = `commands_${this.category}`;
    if (this.parked.size === 0) this.env.metrics.parkedStreams.follow({ consumer }, () => this.parked.size);
    this.parked.set(stream, refusal);
    this.env.log.error({ err: refusal, consumer, stream }, 'A stream was parked');
  }

  /** Settles as many of the entries as it can, and resolves with those that must be tried again. */
  private async attempt(
    stream: StreamRef,
    entries: Waiting<State, Event>[],
    isFirstTry: boolean,
  ): Promise<Waiting<State, Event>[]> {
    const folded = this.cache.checkOut(stream);
    const [first] = entries;
    const isNew = first !== undefined && 'command' in first && first.command.isNew === true;
    const isFresh =
      !isFirstTry || (folded.version === 0 ? !isNew : entries.every((entry) => 'look' in entry));
    const isRecent = (entry: Waiting<State, Event>): boolean =>
      'look' in entry && folded.version >= (entry.recentVersion ?? Number.POSITIVE_INFINITY);
    if (isFresh && !entries.every(isRecent)) await replay(this.env, this.aggregate, folded);

    const seenVersion = folded.version;
    const { outcomes, isSound } = runBatch(this.aggregate, folded, entries, this.env.clock.now());
    // A rule may have caught the error, and made an answer of it.
    if (folded.light?.hasMissed) throw new ValueMissed();
    const commits = outcomes.flatMap(({ commit }) => commit ?? []);
    if (commits.length === 0 && !isFresh) {
      const checked = isSound ? folded : unfolded(this.aggregate, stream);
      await replay(this.env, this.aggregate, checked);
      this.cache.checkIn(checked);
      return checked.version === seenVersion ? settle(entries, outcomes) : entries;
    }

    const stored = await this.store(commits);
    if (stored === commits.length) {
      if (isSound) this.cache.checkIn(folded);
      return settle(entries, outcomes);
    }
    const lastStored = outcomes.findIndex(({ commit }) => commit?.version === seenVersion + stored);
    return this.withoutRepeats(settle(entries, outcomes.slice(0, lastStored + 1)));
  }

  /** Resolves with how many of the commits were stored before one met a conflict. */
  private async store(commits: Commit[]): Promise<number> {
    if (commits.length === 0) return 0;
    announceWrite(this.env, this.category);
    const stored = await fromStore(this.env.log, this.append(commits));
    const { inNotice } = this.aggregate;
    for (const commit of commits.slice(0, stored)) {
      this.env.metrics.commits.inc({ category: commit.category });
      this.env.bus.publish(
        inNotice ? { ...commit, events: (commit.events as Event[]).map(inNotice) } : commit,
      );
    }
    return stored;
  }

  private async append(commits: Commit[]): Promise<number> {
    for (let tries = 1; ; tries++) {
      try {
        return await this.env.events.appendInOrder(commits);
      } catch (error) {
        if (tries === MAX_UNKNOWN_OUTCOMES) throw error;
        await pause(this.env.clock, 100 * tries);
      }
    }
  }

  /** A conflict may be over an idempotency key. Answers the commands whose key is taken, and gives the rest. */
  private async withoutRepeats(entries: Waiting<State, Event>[]): Promise<Waiting<State, Event>[]> {
    const rest = await Promise.all(
      entries.map(async (entry) => {
        if (!('command' in entry && entry.command.idempotency)) return [entry];
        try {
          const first = await this.firstAnswer(entry.command.org, entry.command.idempotency);
          if (first === undefined) return [entry];
          entry.resolve(first);
        } catch (error) {
          entry.reject(error);
        }
        return [];
      }),
    );
    return rest.flat();
  }
}

/** Gives the first entries their outcomes, and returns the others. */
function settle<State, Event>(
  entries: Waiting<State, Event>[],
  outcomes: EntryOutcome[],
): Waiting<State, Event>[] {
  for (const [index, outcome] of outcomes.entries()) {
    if ('error' in outcome) entries[index]?.reject(outcome.error);
    else entries[index]?.resolve(outcome.answer);
  }
  return entries.slice(outcomes.length);
}
