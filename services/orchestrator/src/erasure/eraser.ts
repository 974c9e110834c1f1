import { randomUUID } from 'node:crypto';
import {
  DEFAULT_ORG,
  type DomainEvent,
  ERASE_AGAIN_MS,
  erasureMethods,
  ledgerMethods,
  sortByTime,
  unavailable,
} from '@synod/contracts';
import {
  announceWrite,
  type Commit,
  callMethod,
  type Environment,
  type Fold,
  type Folded,
  fromStore,
  inBatches,
  replay,
  type StreamHead,
  type StreamRef,
  streamName,
  type Tombstone,
  tombstoneContent,
  unfolded,
  type View,
} from '@synod/eventing';
import pLimit from 'p-limit';

/** Housekeeping has looked at any blob that is older. */
const UNCOLLECTED_MS = 2 * 3_600_000;
/** How long an id that was erased by age still says so, and its idempotency key stays taken. */
const REMEMBER_MS = 7 * 86_400_000;
/** Each is a whole state in memory. */
const STREAMS_AT_ONCE = 8;
const FORGOTTEN_AT_ONCE = 200;
const MAX_CONFLICTS = 20;

/** The streams that are only tombstones and are to be dropped, of every organisation, by when. */
const remembered: View<StreamHead> = { name: 'erased_streams', filters: [] };

/** A kind of stream that can be erased. */
export interface Erasable<State = unknown> {
  fold: Fold<State, DomainEvent>;
  teamOf(state: State): string | undefined;
  /** The streams that go with it. They may have parts in turn. */
  partsOf?(state: State, stream: StreamRef): Promise<StreamRef[]>;
  /** More parts, which are looked up for many sealed streams at once. */
  partsOfAll?(org: string, keys: string[]): Promise<StreamRef[]>;
  /** Removes what it has outside its stream. It is given the whole state first, and may be given less later. */
  clear(state: State, stream: StreamRef): Promise<void>;
}

/** What a first tombstone carries beside itself. */
export type Origin = Partial<Pick<Commit, 'actor' | 'traceparent' | 'operation' | 'audit'>>;

/**
 * The one way in which anything is erased. `begin` seals a stream with a pending tombstone, which `leases` takes for
 * an effect that is due. `finish` is that effect: it may be cut off anywhere, and run on two replicas at once.
 *
 * A blob or an artifact that was on its way as the stream was sealed may land after the clearing. So a lasting erasure,
 * which may come the moment that a thing ends, stays pending and clears everything a second time. Any other is of a
 * thing that has long been at rest.
 */
export class Eraser {
  private readonly kinds = new Map<string, Erasable>();
  private readonly finishing = new Map<string, Promise<number | null>>();

  constructor(private readonly env: Environment) {}

  know(...kinds: Erasable[]): void {
    for (const kind of kinds) this.kinds.set(kind.fold.kind.category, kind);
  }

  /**
   * Seals a stream, unless `accept` refuses its state or gives undefined, or it is empty or sealed already. A lasting
   * erasure is remembered for good, and is scrubbed from the store's files at once.
   */
  async begin<State>(
    stream: StreamRef,
    is_lasting: boolean,
    accept: (state: State) => Origin | undefined = () => ({}),
  ): Promise<{ tombstone?: Tombstone; isNew: boolean }> {
    const { folded, isNew } = await this.seal(stream, { is_lasting }, (state) => accept(state as State));
    return { tombstone: folded.erased, isNew };
  }

  /** Does what is due. Resolves with when the rest is, or with null once the stream has no pending tombstone. */
  finish(stream: StreamRef): Promise<number | null> {
    const name = streamName(stream);
    const finishing =
      this.finishing.get(name) ?? this.carryOut(stream).finally(() => this.finishing.delete(name));
    this.finishing.set(name, finishing);
    return finishing;
  }

  /** Drops the tombstones whose time is over. */
  async forget(): Promise<void> {
    const { views, events, clock } = this.env;
    const query = { org: DEFAULT_ORG, below: sortByTime(clock.now(), ''), limit: FORGOTTEN_AT_ONCE };
    for (
      let rows = await views.list(remembered, query);
      rows.length > 0;
      rows = await views.list(remembered, query)
    ) {
      await pLimit(STREAMS_AT_ONCE).map(rows, ({ body }) => events.dropThrough(body));
      await views.remove(remembered, rows);
    }
  }

  private async carryOut(stream: StreamRef): Promise<number | null> {
    const { clock, events, log } = this.env;
    const root = await this.load(stream);
    const { pending, ...done } = root.erased ?? { erased_at_ms: 0, last_version: 0 };
    if (!pending) return null;
    const { is_lasting, again_at_ms } = pending;
    if (again_at_ms !== undefined && clock.now() < again_at_ms) return again_at_ms;

    const parts = await this.withLookedUp(root.stream, pending.parts ?? (await this.gather(root)));
    // Parts are found by way of states and rows that are about to go, so a later try needs them written down.
    const hasNewParts = parts.length > (pending.parts?.length ?? 0);
    if (hasNewParts && !(await this.append(root, { ...done, pending: { ...pending, parts } })))
      return this.carryOut(stream);

    const heads: StreamHead[] = [];
    await inBatches(parts, async (batch) => heads.push(...(await this.purge(batch))));
    await this.purge([root.stream]);
    if (again_at_ms !== undefined) await fromStore(log, this.removeStrayCommits([root.stream, ...parts]));
    if (is_lasting) await fromStore(log, events.scrub());
    else await this.remember([...heads, { ...root.stream, version: root.version + 1 }]);

    const isLast = !is_lasting || again_at_ms !== undefined;
    const rest = isLast ? undefined : { is_lasting, parts, again_at_ms: clock.now() + ERASE_AGAIN_MS };
    if (!(await this.append(root, { ...done, pending: rest }))) return this.carryOut(stream);
    return rest?.again_at_ms ?? null;
  }

  /** Seals each part before it looks for that one's parts, so that none is added behind its back. */
  private async gather(root: Folded<unknown>): Promise<StreamRef[]> {
    const partsOf = async ({ stream, state, version }: Folded<unknown>): Promise<StreamRef[]> =>
      (version > 0 && (await this.kindOf(stream).partsOf?.(state, stream))) || [];
    const parts: StreamRef[] = [];
    for (let level = await partsOf(root); level.length > 0; ) {
      parts.push(...level);
      const below = await pLimit(STREAMS_AT_ONCE).map(level, async (part) =>
        partsOf((await this.seal(part)).folded),
      );
      level = below.flat();
    }
    return parts;
  }

  /** Adds the parts that no state names. */
  private async withLookedUp(root: StreamRef, known: StreamRef[]): Promise<StreamRef[]> {
    const keys = [root, ...known].filter(({ category }) => category === root.category).map(({ key }) => key);
    const found = (await this.kindOf(root).partsOfAll?.(root.org, keys)) ?? [];
    const names = new Set(known.map(streamName));
    return known.concat(found.filter((part) => !names.has(streamName(part))));
  }

  /** The ledger and the views see each stream whole for the last time. Resolves to the streams' heads. */
  private async purge(streams: StreamRef[]): Promise<StreamHead[]> {
    const { bus, events, log } = this.env;
    const each = pLimit(STREAMS_AT_ONCE);
    const sealed = await each.map(streams, async (stream) => {
      const { version } = (await this.seal(stream)).folded;
      return { ...stream, version };
    });
    const heads = sealed.filter(({ version }) => version > 0);
    const [first] = heads;
    if (!first) return [];
    await callMethod(bus, ledgerMethods.book, { streams }, first.org);
    await callMethod(bus, erasureMethods.eraseRows, { heads }, first.org);
    await each.map(heads, async (head) => {
      const { stream, state, erased } = await this.load(head);
      await fromStore(log, this.kindOf(stream).clear(state, stream));
      if (erased) await fromStore(log, events.purge(stream, erased));
    });
    return heads;
  }

  /** The blob of a large commit that was never stored is named by nothing, so only its content tells whose it is. */
  private async removeStrayCommits(streams: StreamRef[]): Promise<void> {
    const { blobs, events, clock } = this.env;
    const names = new Set(streams.map(streamName));
    for await (const blob of blobs.storedIn({ fromMs: clock.now() - UNCOLLECTED_MS, toMs: clock.now() })) {
      if (blob.org !== streams[0]?.org) continue;
      // One that cannot be read may be anyone's, and must not hold this erasure up.
      const owner = await events.streamOfStray(blob).catch(() => undefined);
      if (owner && names.has(streamName(owner))) await blobs.remove(blob);
    }
  }

  private async remember(heads: StreamHead[]): Promise<void> {
    const { views, clock, log } = this.env;
    const untilMs = clock.now() + REMEMBER_MS;
    const rows = heads.map((body) => {
      const id = streamName(body);
      return { org: DEFAULT_ORG, id, version: body.version, sort: sortByTime(untilMs, id), body };
    });
    await fromStore(log, views.put(remembered, rows));
  }

  private async seal(
    stream: StreamRef,
    pending?: Tombstone['pending'],
    accept: (state: unknown) => Origin | undefined = () => ({}),
  ): Promise<{ folded: Folded<unknown>; isNew: boolean }> {
    const folded = await this.load(stream);
    for (let conflicts = 0; conflicts < MAX_CONFLICTS; conflicts++) {
      const origin = folded.version > 0 && !folded.erased && accept(folded.state);
      if (!origin) return { folded, isNew: false };
      const tombstone = {
        erased_at_ms: this.env.clock.now(),
        team: this.kindOf(stream).teamOf(folded.state),
        last_version: folded.version,
        pending,
      };
      if (await this.append(folded, tombstone, origin)) return { folded, isNew: true };
      await replay(this.env, this.kindOf(stream).fold, folded);
    }
    throw unavailable('Too many writers are changing this at once.');
  }

  /** False if another commit has taken the version. */
  private async append(folded: Folded<unknown>, tombstone: Tombstone, origin: Origin = {}): Promise<boolean> {
    const { events, bus, log, metrics } = this.env;
    const place = { ...folded.stream, version: folded.version + 1, id: randomUUID() };
    const commit = { ...place, ...tombstoneContent(tombstone), ...origin };
    announceWrite(this.env, commit.category);
    if ((await fromStore(log, events.append(commit))) === 'conflict') return false;
    metrics.commits.inc({ category: commit.category });
    bus.publish(commit);
    folded.version = commit.version;
    folded.erased = tombstone;
    return true;
  }

  /** Past the repositories, which show nothing of a stream that is sealed. */
  private async load(stream: StreamRef): Promise<Folded<unknown>> {
    const { fold } = this.kindOf(stream);
    const folded = unfolded(fold, stream);
    await replay(this.env, fold, folded);
    return folded;
  }

  private kindOf({ category }: StreamRef): Erasable {
    const kind = this.kinds.get(category);
    if (!kind) throw unavailable(`This orchestrator cannot erase a ${category}.`);
    return kind;
  }
}
