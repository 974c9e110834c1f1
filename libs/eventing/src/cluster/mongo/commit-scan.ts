import { type Db, Timestamp } from 'mongodb';
import type { Scan } from '../../ports/event-store.ts';
import { COMMITS, type CommitDocument, headOf } from './commit-documents.ts';
import { MAX_WRITE_MS, writeEach } from './database.ts';

const PAGE_COMMITS = 2000;
/** Far longer than the server lets an insert run, which is all that can lie between a stamp and its write. */
const SETTLE_SECONDS = (5 * MAX_WRITE_MS) / 1000;

interface Page {
  entries: Pick<CommitDocument, '_id' | 'stamp'>[];
  /** The last stamp in it, or else where it began. */
  end: bigint;
  isFull: boolean;
  /** Every commit with a stamp up to this was visible to the read, or will never be. */
  horizon: bigint;
  /** The replica set has given out no stamp after this. */
  now: bigint;
}

/**
 * The server stamps a commit when its insert begins, so one can become visible after another with a later
 * stamp. The cursor therefore holds two positions. `quick` follows the newest commit seen, and finds nearly
 * all of them at once. `settled` reads them all again, once no insert that old can still be under way.
 */
export async function scanCommits(db: Db, category: string, cursor = '0:0'): Promise<Scan> {
  const [settled = 0n, quick = 0n] = cursor.split(':').map(BigInt);
  const fresh = await readPage(db, category, quick);
  // A restore brings cursors and stamps from another replica set, whose clock may have been ahead of this one's.
  if (quick > fresh.now) return scanCommits(db, category);
  if (fresh.end > fresh.now) {
    await stampAgain(db, fresh);
    return { heads: fresh.entries.map(({ _id }) => headOf(_id)), cursor, more: true };
  }

  const lateEnd = earlier(quick, fresh.horizon);
  const late = settled < lateEnd ? await readPage(db, category, settled, lateEnd) : undefined;

  const readTo = late?.isFull ? late.end : fresh.isFull ? fresh.end : fresh.horizon;
  const nowSettled = later(settled, earlier(readTo, fresh.horizon));
  return {
    heads: [...(late?.entries ?? []), ...fresh.entries].map(({ _id }) => headOf(_id)),
    cursor: `${nowSettled}:${later(nowSettled, fresh.end)}`,
    more: fresh.isFull || late?.isFull === true,
  };
}

async function readPage(db: Db, category: string, after: bigint, upTo?: bigint): Promise<Page> {
  const stamp = { $gt: new Timestamp(after), ...(upTo === undefined ? {} : { $lte: new Timestamp(upTo) }) };
  // The reply to a majority read carries the time up to which the replica set had committed everything.
  const { cursor, operationTime, $clusterTime } = await db.command({
    find: COMMITS,
    filter: { category, stamp },
    projection: { stamp: 1 },
    sort: { stamp: 1 },
    limit: PAGE_COMMITS,
    batchSize: PAGE_COMMITS,
    singleBatch: true,
    readConcern: { level: 'majority' },
  });
  const entries: Page['entries'] = cursor.firstBatch;
  return {
    entries,
    end: entries.at(-1)?.stamp.toBigInt() ?? after,
    isFull: entries.length === PAGE_COMMITS,
    horizon: new Timestamp({ t: (operationTime as Timestamp).t - SETTLE_SECONDS, i: 0 }).toBigInt(),
    now: ($clusterTime.clusterTime as Timestamp).toBigInt(),
  };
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
