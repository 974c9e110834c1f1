import * as contracts from '@synod/contracts';
import {
  type AuditEntry,
  type DomainEvent,
  isoTime,
  isStreamKind,
  ledgerStream,
  type RefusalEvent,
  type StreamKind,
  slotsStream,
  threadStream,
} from '@synod/contracts';
import {
  type Commit,
  type Environment,
  eventsOf,
  inBatches,
  isCommit,
  type Notice,
  Parking,
  pagesOf,
  type Service,
  type StreamHead,
  type StreamRef,
  type Subscription,
  type Sweeper,
  startSweeper,
  streamName,
  Turns,
  tombstoneOf,
} from '@synod/eventing';
import { LRUCache } from 'lru-cache';
import type { Ledger, Posting } from './ledger.ts';
import { type Spender, type Spent, spenderOf } from './spenders.ts';

/** A sweep reports a stream again for some seconds after its last commit. */
const REMEMBERED_STREAMS = 30_000;
/** A posting costs several round trips however little it holds. This many entries still fit in one record. */
const STREAMS_IN_A_POSTING = 400;

/** Every kind of stream is booked, also one that is added later, but for those that only Synod itself changes. */
const UNBOOKED: unknown[] = [ledgerStream, slotsStream, threadStream];
const kinds = new Map(
  Object.values<unknown>(contracts)
    .filter(isStreamKind)
    .filter((kind) => !UNBOOKED.includes(kind))
    .map((kind) => [kind.category, kind]),
);

/** How far a stream has been read. */
interface Reading {
  stream: StreamRef;
  version: number;
  /** That of the thing whose stream it is. */
  team: string | null;
  spender?: Spender;
  /** It is erased, but a tombstone of it is an audit entry, so its mark must stay. */
  keepsEntry?: boolean;
  /** What has been read, and may not be in the ledger yet. */
  unposted: Posting[];
}

/**
 * Copies audit entries and spend from every other stream into the ledger, at each sweep. It reads along with the
 * notices, so that a sweep seldom has to fetch a commit.
 */
export class Bookkeeper implements Service {
  private readonly readings = new LRUCache<string, Reading>({ max: REMEMBERED_STREAMS });
  private readonly turns = new Turns();
  private sweepers: Sweeper[] = [];
  private watches: Subscription[] = [];

  constructor(
    private readonly env: Environment,
    private readonly ledger: Ledger,
  ) {}

  async start(): Promise<this> {
    // A commit that cannot be read now is met again by the sweep, which parks its stream.
    const hear = (notice: Notice): void => void (isCommit(notice) && this.hear(notice).catch(() => {}));
    this.watches = [...kinds.keys()].map((category) => this.env.bus.watch({ category }, hear));
    this.sweepers = await Promise.all(
      [...kinds.keys()].map((category) => {
        const consumer = `ledger_${category}`;
        const parking = new Parking(this.env, consumer);
        const catchUp = (heads: StreamHead[]): Promise<void> => this.catchUp(heads, parking);
        return startSweeper(this.env, { consumer, category, parking, catchUp });
      }),
    );
    return this;
  }

  async stop(): Promise<void> {
    await Promise.all([
      ...this.watches.map((watch) => watch.close()),
      ...this.sweepers.map((sweeper) => sweeper.stop()),
    ]);
  }

  /** Books all that has been acknowledged so far. */
  async sweep(): Promise<void> {
    await Promise.all(this.sweepers.map((sweeper) => sweeper.sweep()));
    // A scan may be seconds late with a commit whose write stalled, but its notice went out before its answer.
    await this.turns.settled();
    await this.post([...this.readings.values()]);
  }

  /** Throws unless all that these streams hold is booked. */
  book(streams: StreamRef[]): Promise<void> {
    return inBatches(
      streams.filter(({ category }) => kinds.has(category)),
      async (batch) => this.post(await Promise.all(batch.map((stream) => this.readTo(stream)))),
    );
  }

  private catchUp(heads: StreamHead[], parking: Parking): Promise<void> {
    const due = heads.filter((head) => !this.isBooked(head) || parking.has(head));
    return inBatches(due, (batch) => this.readAndPost(batch, parking), STREAMS_IN_A_POSTING);
  }

  private isBooked(head: StreamHead): boolean {
    const reading = this.readings.peek(streamName(head));
    return reading !== undefined && reading.version >= head.version && reading.unposted.length === 0;
  }

  private async readAndPost(heads: StreamHead[], parking: Parking): Promise<void> {
    const readings: Reading[] = [];
    const read = (head: StreamHead): Promise<unknown> =>
      this.readTo(head, head.version).then(
        (reading) => readings.push(reading),
        (error: unknown) => parking.park(head, error),
      );
    await inBatches(heads, (batch) => Promise.all(batch.map(read)));
    const reached = readings.map(({ stream, version }) => ({ stream, version, state: null }));
    await this.post(readings);
    for (const folded of reached) if (parking.has(folded.stream)) await parking.unpark(folded);
  }

  private async post(readings: Reading[]): Promise<void> {
    const owing = readings.filter(({ unposted }) => unposted.length > 0);
    const orgs = new Set(owing.map(({ stream }) => stream.org));
    await Promise.all(
      [...orgs].map(async (org) => {
        const ofOrg = owing.filter(({ stream }) => stream.org === org);
        const postings = new Set(ofOrg.flatMap(({ unposted }) => unposted));
        await this.ledger.post(org, [...postings]);
        for (const reading of ofOrg)
          reading.unposted = reading.unposted.filter((each) => !postings.has(each));
      }),
    );
  }

  private hear(commit: Commit): Promise<unknown> {
    return this.advance(commit, async (reading) => {
      if (commit.version === reading.version + 1) await readOn(reading, commit);
    });
  }

  private readTo(stream: StreamRef, version = Number.POSITIVE_INFINITY): Promise<Reading> {
    return this.advance(stream, async (reading) => {
      if (reading.version >= version) return;
      for await (const commits of pagesOf(this.env, stream, reading.version, version)) {
        for (const commit of commits) await readOn(reading, commit);
      }
    });
  }

  private advance(
    { org, category, key }: StreamRef,
    read: (reading: Reading) => Promise<void>,
  ): Promise<Reading> {
    const stream = { org, category, key };
    const name = streamName(stream);
    return this.turns.take(name, async () => {
      const known = this.readings.get(name);
      const reading = known ?? {
        ...{ stream, version: 0, team: null, unposted: [] },
        spender: spenderOf(this.env, org, category),
      };
      try {
        await read(reading);
      } catch (error) {
        // It may have stopped in the middle of a commit.
        this.readings.delete(name);
        throw error;
      }
      if (!known && reading.version > 0) this.readings.set(name, reading);
      return reading;
    });
  }
}

/** Moves the reading past a commit. */
async function readOn(reading: Reading, commit: Commit): Promise<void> {
  const { category, version, at_ms } = commit;
  const events = eventsOf(kinds.get(category) as StreamKind<DomainEvent>, commit);
  const named = events.findLast((event) => 'team' in event) as { team?: string | null } | undefined;
  // A stream with a name for its key, such as the board, holds many teams' things.
  if (named || !/^[0-9a-f]{24}$/.test(commit.key)) reading.team = named?.team ?? null;
  const spend: Spent[] = [];
  for (const event of reading.spender ? events : []) {
    const spent = reading.spender?.(event, at_ms);
    const line = spent instanceof Promise ? await spent : spent;
    if (line) spend.push(line);
  }
  reading.version = version;
  const entry = entryOf(commit, reading.team);
  const tombstone = tombstoneOf(commit);
  reading.keepsEntry ||= tombstone !== undefined && entry !== undefined;
  const isLast = tombstone !== undefined && !tombstone.pending && !reading.keepsEntry;
  if (entry || isLast || spend.length > 0)
    reading.unposted.push({ source: reading.stream, version, entry, spend, isLast });
}

function entryOf(
  { id, at_ms, actor, operation, audit, events }: Commit,
  team: string | null,
): AuditEntry | undefined {
  if (!audit || operation === undefined) return undefined;
  const refused = events.find((event): event is RefusalEvent => event.type === 'CallRefused');
  return {
    id,
    at: isoTime(at_ms),
    actor: actor.principal,
    action: operation,
    target: audit.target ?? null,
    team: audit.team ?? team,
    outcome: refused?.code ?? 'ok',
    details: audit.details,
  };
}
