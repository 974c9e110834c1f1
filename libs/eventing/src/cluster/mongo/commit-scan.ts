import { type Db, type Sort, Timestamp } from 'mongodb';
import { Batcher } from '../../batcher.ts';
import type { Scan } from '../../ports/event-store.ts';
import { COMMITS, type CommitDocument, headOf } from './commit-documents.ts';
import { MAX_WRITE_MS, writeEach } from './database.ts';

const PAGE_COMMITS = 2000;
const SHARED_COMMITS = 200;
/** Far longer than the server lets an insert run, which is all that can lie between a stamp and its write. */
const SETTLE_SECONDS = (5 * MAX_WRITE_MS) / 1000;
/** Longer than that takes on a busy server, where it is otherwise a few milliseconds. */
const OVERLAP_SECONDS = 1;

interface Page {
  entries: Pick<CommitDocument, '_id' | 'category' | 'stamp'>[];
  isFull: boolean;
  /** Every commit with a stamp up to this was visible to the read, or will never be. */
  horizon: bigint;
  /** The same is all but certain up to this. */
  recent: bigint;
  /** The replica set has given out no stamp after this. */
  now: bigint;
}

/** A category's commits whose stamps are above `after`, and no higher than `upTo`. */
interface Range {
  category: string;
  after: bigint;
  upTo?: bigint;
}

/**
 * The server stamps a commit when its insert begins, so one can become visible after another with a later
 * stamp. The cursor therefore holds two positions. `quick` stays a moment behind the newest commit, and finds
 * nearly all of them at once. `settled` reads them all again, once no insert that old can still be under way.
 */
export class CommitScanner {
  /** A process has many consumers, of which several read one category, and most find little. */
  private readonly together = new Batcher((ranges: Range[]) => this.readTogether(ranges));
  /** The categories that filled a shared page, or would have. */
  private readonly busy = new Set<string>();

  constructor(private readonly db: Db) {}

  async scan(category: string, cursor = '0:0'): Promise<Scan> {
    const [settled = 0n, quick = 0n] = cursor.split(':').map(BigInt);
    const fresh = await this.read({ category, after: quick });
    // A restore brings cursors and stamps from another replica set, whose clock may have been ahead of this one's.
    if (quick > fresh.now) return this.scan(category);
    if (fresh.end > fresh.now) {
      await stampAgain(this.db, fresh);
      return { heads: fresh.entries.map(({ _id }) => headOf(_id)), cursor, more: true };
    }

    const upTo = earlier(quick, fresh.horizon);
    const late = settled < upTo ? await this.read({ category, after: settled, upTo }) : undefined;

    const readTo = late?.isFull ? late.end : fresh.isFull ? fresh.end : fresh.horizon;
    const nowSettled = later(settled, earlier(readTo, fresh.horizon));
    const nowQuick = fresh.isFull ? fresh.end : earlier(fresh.end, fresh.recent);
    return {
      heads: [...(late?.entries ?? []), ...fresh.entries].map(({ _id }) => headOf(_id)),
      cursor: `${nowSettled}:${later(nowSettled, nowQuick)}`,
      more: fresh.isFull || late?.isFull === true,
    };
  }

  /** `end` is the last stamp in the page, or else where it began. */
  private async read(range: Range): Promise<Page & { end: bigint }> {
    const page = await this.together.add(range);
    return { ...page, end: page.entries.at(-1)?.stamp.toBigInt() ?? range.after };
  }

  /** One query serves the quiet categories, unless it finds much. Each other range is read once, however many ask. */
  private async readTogether(ranges: Range[]): Promise<Page[]> {
    const quiet = new Set(ranges.filter(({ category }) => !this.busy.has(category)));
    const all = quiet.size > 1 ? await readPage(this.db, [...quiet], { limit: SHARED_COMMITS }) : undefined;
    const apart = new Map<string, Promise<Page>>();
    return Promise.all(
      ranges.map((range) => {
        if (all?.isFull === false && quiet.has(range)) return partOf(all, range);
        const name = `${range.category} ${range.after} ${range.upTo}`;
        const page = apart.get(name) ?? this.readApart(range);
        apart.set(name, page);
        return page;
      }),
    );
  }

  private async readApart(range: Range): Promise<Page> {
    const page = await readPage(this.db, [range], { limit: PAGE_COMMITS, sort: { stamp: 1 } });
    if (page.entries.length >= SHARED_COMMITS / 2) this.busy.add(range.category);
    else if (range.upTo === undefined) this.busy.delete(range.category);
    return page;
  }
}

async function readPage(db: Db, ranges: Range[], shape: { limit: number; sort?: Sort }): Promise<Page> {
  const conditions = ranges.map(({ category, after, upTo }) => ({
    category,
    stamp: { $gt: new Timestamp(after), ...(upTo === undefined ? {} : { $lte: new Timestamp(upTo) }) },
  }));
  // The reply to a majority read carries the time up to which the replica set had committed everything.
  const { cursor, operationTime, $clusterTime } = await db.command({
    find: COMMITS,
    filter: { $or: conditions },
    projection: { category: 1, stamp: 1 },
    ...shape,
    batchSize: shape.limit,
    singleBatch: true,
    readConcern: { level: 'majority' },
  });
  const entries: Page['entries'] = cursor.firstBatch;
  const secondsAgo = (seconds: number): bigint =>
    new Timestamp({ t: (operationTime as Timestamp).t - seconds, i: 0 }).toBigInt();
  return {
    entries,
    isFull: entries.length === shape.limit,
    horizon: secondsAgo(SETTLE_SECONDS),
    recent: secondsAgo(OVERLAP_SECONDS),
    now: ($clusterTime.clusterTime as Timestamp).toBigInt(),
  };
}

function partOf(page: Page, { category, after, upTo }: Range): Page {
  const isWithin = (stamp: bigint): boolean => stamp > after && stamp <= (upTo ?? stamp);
  const entries = page.entries.filter(
    (entry) => entry.category === category && isWithin(entry.stamp.toBigInt()),
  );
  return { ...page, entries: entries.sort((one, other) => one.stamp.compare(other.stamp)) };
}

/** Brings a page's stamps from the future to the present. They would lead a cursor past all that is written next. */
async function stampAgain(db: Db, { entries, now }: Page): Promise<void> {
  const q = { _id: { $in: entries.map(({ _id }) => _id) }, stamp: { $gt: new Timestamp(now) } };
  const u = { $currentDate: { stamp: { $type: 'timestamp' } } };
  await writeEach(db, { update: COMMITS, updates: [{ q, u, multi: true }] });
}

function earlier(one: bigint, other: bigint): bigint {
  return one < other ? one : other;
}

function later(one: bigint, other: bigint): bigint {
  return one > other ? one : other;
}
