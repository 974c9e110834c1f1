import type { Db } from 'mongodb';
import { writeEach } from './database.ts';

/** The time for which one member has been known as the primary. */
interface Term {
  caughtUp?: Promise<unknown>;
}

const terms = new WeakMap<Db, Term>();

/**
 * Runs a read so that it misses nothing that an earlier primary acknowledged. A new one answers majority reads from an
 * older snapshot until a write of its own term is on a majority. `read` is repeated if an election came between.
 */
export async function readFresh<Result>(db: Db, read: () => Promise<Result>): Promise<Result> {
  for (;;) {
    const term = termOf(db);
    term.caughtUp ??= catchUp(db).catch((error: unknown) => {
      term.caughtUp = undefined;
      throw error;
    });
    await term.caughtUp;
    const result = await read();
    if (termOf(db) === term) return result;
  }
}

function termOf(db: Db): Term {
  const known = terms.get(db);
  if (known) return known;
  db.client.on('serverDescriptionChanged', ({ newDescription }) => {
    if (newDescription.type === 'RSPrimary') terms.set(db, {});
  });
  const first = {};
  terms.set(db, first);
  return first;
}

/** A write that changes nothing is confirmed once all that the primary holds is on a majority. */
function catchUp(db: Db): Promise<unknown> {
  return writeEach(db, {
    update: 'storage',
    updates: [{ q: { _id: 'format' }, u: { $max: { format: 0 } } }],
  });
}
