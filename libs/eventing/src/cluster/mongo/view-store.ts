import type { Collection, Db, Document, FindOptions } from 'mongodb';
import { type Indexes, listRows, sumRows } from '../../adapters/view-queries.ts';
import {
  currentRows,
  everyRow,
  filterValues,
  rankOf,
  rowKey,
  rowText,
  tableName,
  viewSignature,
} from '../../adapters/view-rows.ts';
import { WritesInHand } from '../../adapters/writes-in-hand.ts';
import { Batcher } from '../../batcher.ts';
import type { ListQuery, Row, RowRef, Sum, SumQuery, View, ViewStore } from '../../ports/view-store.ts';
import { setUp, writeEach } from './database.ts';
import { readFresh } from './fresh-reads.ts';
import { indexesOf, indexOn } from './view-indexes.ts';

const KEYS_PER_QUERY = 1000;
const LAST_DATE_MS = 8.64e15;

interface RowDocument {
  _id: string;
  org: string;
  sort: string;
  version: number;
  filters: Record<string, string | string[]>;
  amounts?: Record<string, unknown>;
  discard_after?: Date;
  json: string;
}

interface Table {
  collection: Collection<RowDocument>;
  /** Says whether the document went in. */
  inserts: Batcher<RowDocument, boolean>;
  upserts: Batcher<RowDocument, void>;
}

/** A collection for each view. A row is JSON text, beside copies of the fields that its indexes need. */
export class MongoViewStore implements ViewStore {
  private readonly tables = new Map<string, Promise<Table>>();
  private readonly writes = new WritesInHand();

  constructor(private readonly db: Db) {}

  put<Body>(view: View<Body>, rows: Row<Body>[]): Promise<void> {
    return this.writes.track(async () => {
      const documents = rows.map((row) => documentOf(view, row));
      const { inserts, upserts } = await this.tableOf(view);
      await Promise.all(
        documents.map(async (document, at) => {
          const bytes = bytesOf(document);
          if (!(rows[at]?.is_new && (await inserts.add(document, bytes)))) await upserts.add(document, bytes);
        }),
      );
    });
  }

  async get<Body>(view: View<Body>, refs: RowRef[]): Promise<Row<Body>[]> {
    const rows: Row<Body>[] = [];
    for (const keys of keyGroups(refs))
      rows.push(...currentRows(view, await this.find(view, { _id: { $in: keys } })));
    return rows;
  }

  async list<Body>(view: View<Body>, query: ListQuery<Body>): Promise<Row<Body>[]> {
    const indexes = await this.indexesOf(view);
    return readFresh(this.db, () => listRows(indexes, view, query));
  }

  async sum<Body>(view: View<Body>, query: SumQuery<Body>): Promise<Sum[]> {
    const indexes = await this.indexesOf(view);
    return readFresh(this.db, () => sumRows(indexes, view, query));
  }

  all<Body>(view: View<Body>, idPrefix = ''): AsyncIterable<Row<Body>> {
    return everyRow(idPrefix, (afterKey, limit) =>
      this.find(view, { _id: { $gt: afterKey } }, { sort: { _id: 1 }, limit }),
    );
  }

  remove<Body>(view: View<Body>, refs: RowRef[]): Promise<void> {
    return this.writes.track(async () => {
      const { collection } = await this.tableOf(view);
      for (const keys of keyGroups(refs)) await collection.deleteMany({ _id: { $in: keys } });
    });
  }

  close(): Promise<void> {
    return this.writes.close();
  }

  private async indexesOf<Body>(view: View<Body>): Promise<Indexes> {
    await this.tableOf(view);
    return indexesOf(this.db.collection(tableName(view)), view.amounts ?? []);
  }

  private async find<Body>(
    view: View<Body>,
    filter: Document,
    options?: FindOptions,
  ): Promise<{ json: string }[]> {
    const { collection } = await this.tableOf(view);
    return readFresh(this.db, () =>
      collection.find(filter, { ...options, projection: { _id: 0, json: 1 } }).toArray(),
    );
  }

  private tableOf<Body>(view: View<Body>): Promise<Table> {
    const signature = viewSignature(view);
    let table = this.tables.get(signature);
    if (!table) {
      table = setUp(() => openTable(this.db, tableName(view), view.filters));
      this.tables.set(signature, table);
      table.catch(() => this.tables.delete(signature));
    }
    return table;
  }
}

async function openTable(db: Db, name: string, filters: readonly string[]): Promise<Table> {
  const collection = db.collection<RowDocument>(name);
  await collection.createIndexes([
    { key: { discard_after: 1 }, expireAfterSeconds: 0, sparse: true },
    ...[undefined, ...filters].map((field) => ({ key: indexOn(field) })),
  ]);
  const upserts = new Batcher<RowDocument, void>(async (documents) => {
    await upsert(db, name, winners(documents));
    return [];
  });
  const inserts = new Batcher(async (documents: RowDocument[]) => {
    const duplicates = await writeEach(db, { insert: name, documents });
    return documents.map((_, at) => !duplicates.has(at));
  });
  return { collection, inserts, upserts };
}

/** The guard is in the update, not the filter: the server itself settles a race to insert an `_id`. */
async function upsert(db: Db, name: string, documents: RowDocument[]): Promise<void> {
  const updates = documents.map((document) => {
    const isOlder = { $gt: ['$version', document.version] };
    const u = [{ $replaceWith: { $cond: [isOlder, '$$ROOT', { $literal: document }] } }];
    return { q: { _id: document._id }, u, upsert: true };
  });
  const duplicates = await writeEach(db, { update: name, updates });
  if (duplicates.size > 0) throw new Error(`A row of ${name} met a unique index.`);
}

/** One write for each row, because the writes of a batch run in any order. */
function winners(documents: RowDocument[]): RowDocument[] {
  const byKey = new Map<string, RowDocument>();
  for (const document of documents) {
    const rival = byKey.get(document._id);
    if (!rival || rival.version <= document.version) byKey.set(document._id, document);
  }
  return [...byKey.values()];
}

function documentOf<Body>(view: View<Body>, row: Row<Body>): RowDocument {
  const { org, sort, body, discard_after_ms } = row;
  const document: RowDocument = {
    _id: rowKey(row),
    org,
    sort,
    version: rankOf(view, row),
    filters: filterValues(view, row),
    json: rowText(view, row),
  };
  if (view.amounts) document.amounts = Object.fromEntries(view.amounts.map((field) => [field, body[field]]));
  if (discard_after_ms !== undefined)
    document.discard_after = new Date(Math.min(discard_after_ms, LAST_DATE_MS));
  return document;
}

function bytesOf({ _id, sort, filters, json }: RowDocument): number {
  return [_id, sort, json, ...Object.values(filters).flat()].reduce(
    (sum, text) => sum + Buffer.byteLength(text),
    0,
  );
}

function* keyGroups(refs: RowRef[]): Iterable<string[]> {
  const keys = [...new Set(refs.map(rowKey))];
  for (let start = 0; start < keys.length; start += KEYS_PER_QUERY)
    yield keys.slice(start, start + KEYS_PER_QUERY);
}
