import * as contracts from '@synod/contracts';
import {
  type AuditEntry,
  type DomainEvent,
  isoTime,
  isStreamKind,
  ledgerStream,
  type RefusalEvent,
  type SpendLine,
  type StreamKind,
  slotsStream,
  threadStream,
} from '@synod/contracts';
import {
  type Commit,
  type Environment,
  eventsOf,
  inBatches,
  Parking,
  pagesOf,
  type Service,
  type StreamHead,
  type StreamRef,
  type Sweeper,
  startSweeper,
  streamName,
  tombstoneOf,
} from '@synod/eventing';
import { LRUCache } from 'lru-cache';
import type { Ledger, Posting } from './ledger.ts';
import { type Spender, spenderOf } from './spenders.ts';

/** A sweep reports a stream again for some seconds after its last commit. */
const REMEMBERED_STREAMS = 30_000;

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
}
type Advanced = { reading: Reading; postings: Posting[] };

/** Copies audit entries and spend from every other stream into the ledger. It sweeps, and takes no notices. */
export class Bookkeeper implements Service {
  /** Only readings whose postings are in the ledger. */
  private readonly cache = new LRUCache<string, Reading>({ max: REMEMBERED_STREAMS });
  private sweepers: Sweeper[] = [];

  constructor(
    private readonly env: Environment,
    private readonly ledger: Ledger,
  ) {}

  async start(): Promise<this> {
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
    await Promise.all(this.sweepers.map((sweeper) => sweeper.stop()));
  }

  /** Books all that has been acknowledged so far. */
  async sweep(): Promise<void> {
    await Promise.all(this.sweepers.map((sweeper) => sweeper.sweep()));
  }

  /** Throws unless all that these streams hold is booked. */
  book(streams: StreamRef[]): Promise<void> {
    return inBatches(
      streams.filter(({ category }) => kinds.has(category)),
      async (batch) => this.post(await Promise.all(batch.map((stream) => this.advance(stream)))),
    );
  }

  private async catchUp(heads: StreamHead[], parking: Parking): Promise<void> {
    const behind = heads.filter(
      (head) => head.version > (this.cache.peek(streamName(head))?.version ?? 0) || parking.has(head),
    );
    const tried = await Promise.all(
      behind.map((head) => this.advance(head).catch((error: unknown) => parking.park(head, error))),
    );
    const advanced = tried.flatMap((one) => one ?? []);
    await this.post(advanced);
    for (const { reading } of advanced)
      if (parking.has(reading.stream)) await parking.unpark({ ...reading, state: null });
  }

  private async post(advanced: Advanced[]): Promise<void> {
    const byOrg = new Map<string, Posting[]>();
    for (const { reading, postings } of advanced) {
      const { org } = reading.stream;
      if (postings.length > 0) byOrg.set(org, (byOrg.get(org) ?? []).concat(postings));
    }
    await Promise.all([...byOrg].map(([org, postings]) => this.ledger.post(org, postings)));
    for (const { reading } of advanced) this.cache.set(streamName(reading.stream), reading);
  }

  private async advance({ org, category, key }: StreamRef): Promise<Advanced> {
    const stream = { org, category, key };
    const reading = this.cache.get(streamName(stream)) ?? {
      ...{ stream, version: 0, team: null },
      spender: spenderOf(this.env, org, category),
    };
    this.cache.delete(streamName(stream));
    const postings: Posting[] = [];
    for await (const commits of pagesOf(this.env, stream, reading.version)) {
      for (const commit of commits) postings.push(...(await postingsOf(reading, commit)));
    }
    return { reading, postings };
  }
}

/** Moves the reading past a commit. */
async function postingsOf(reading: Reading, commit: Commit): Promise<Posting[]> {
  const { category, version, at_ms } = commit;
  const events = eventsOf(kinds.get(category) as StreamKind<DomainEvent>, commit);
  const named = events.findLast((event) => 'team' in event) as { team?: string | null } | undefined;
  // A stream with a name for its key, such as the board, holds many teams' things.
  if (named || !/^[0-9a-f]{24}$/.test(commit.key)) reading.team = named?.team ?? null;
  const spend: SpendLine[] = [];
  for (const event of reading.spender ? events : []) {
    const line = await reading.spender?.(event, at_ms);
    if (line) spend.push(line);
  }
  reading.version = version;
  const entry = entryOf(commit, reading.team);
  const tombstone = tombstoneOf(commit);
  reading.keepsEntry ||= tombstone !== undefined && entry !== undefined;
  const isLast = tombstone !== undefined && !tombstone.pending && !reading.keepsEntry;
  return entry || isLast || spend.length > 0
    ? [{ source: reading.stream, version, entry, spend, isLast }]
    : [];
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
