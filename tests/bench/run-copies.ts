import { randomUUID } from 'node:crypto';
import { newKey } from '@synod/contracts';
import { BSON, type Db, type Document, Timestamp } from 'mongodb';

const RUNS_AT_ONCE = 2000;

interface Original {
  collection: string;
  /** One character for each byte. A copy's key is as long as the original's, so the lengths within stay right. */
  bson: string;
}

/** The run's commits, its rows in lists, and the marks that consumers keep of it. Its audit entry is not among them. */
async function documentsOf(db: Db, key: string): Promise<Original[]> {
  const originals: Original[] = [];
  for (const { name } of await db.listCollections().toArray()) {
    for await (const document of db.collection<{ _id: string }>(name).find({ _id: { $regex: key } }))
      originals.push({ collection: name, bson: Buffer.from(BSON.serialize(document)).toString('latin1') });
  }
  return originals;
}

function copyOf({ bson }: Original, key: string, number: number, ownKey: string): Document {
  const copy = BSON.deserialize(Buffer.from(bson.replaceAll(key, ownKey), 'latin1'));
  // A commit that is stamped long ago lies behind every sweep's cursor, as one that was swept in its time does.
  return copy.stamp ? { ...copy, id: randomUUID(), stamp: new Timestamp({ t: 1, i: number }) } : copy;
}

/** Returns a function that copies all that is stored of a run, each time under a new key, until there are `count`. */
export async function copierOf(db: Db, key: string): Promise<(count: number) => Promise<void>> {
  const originals = await documentsOf(db, key);
  const firstMs = Date.UTC(2020, 0);
  let stored = 1;
  return async (count) => {
    while (stored < count) {
      const length = Math.min(RUNS_AT_ONCE, count - stored);
      const keys = Array.from({ length }, (_, index) => newKey(firstMs + stored + index));
      for (const original of originals) {
        const copies = keys.map((own, index) => copyOf(original, key, stored + index, own));
        await db
          .collection(original.collection)
          .insertMany(copies, { writeConcern: { w: 1, journal: false } });
      }
      stored += length;
    }
  };
}
