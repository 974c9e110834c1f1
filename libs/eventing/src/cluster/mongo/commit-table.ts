import type { Collection, Db } from 'mongodb';
import type { CommitRecord, CommitTable, StoredText } from '../../adapters/commit-store.ts';
import { Batcher } from '../../batcher.ts';
import type { Scan, StreamHead, StreamRef } from '../../ports/event-store.ts';
import {
  COMMITS,
  type CommitDocument,
  documentId,
  documentOf,
  headOf,
  LAST_VERSION,
  openCommits,
  scopedKey,
} from './commit-documents.ts';
import { CommitScanner } from './commit-scan.ts';
import { recordFormat, writeEach } from './database.ts';
import type { DiskReserve } from './disk-reserve.ts';
import { readFresh } from './fresh-reads.ts';

const TEXT = { id: 1, json: 1 };
/** Reads of up to this many commits name each, and share a query. */
const FEW_COMMITS = 16;
/** Only bounds a shared query, to about 500 commits. */
const GUESSED_COMMIT_BYTES = 16 * 1024;

/** One document for each commit. Appends and look-ups each go in groups, one round trip at a time. */
export class MongoCommitTable implements CommitTable {
  private readonly inserts = new Batcher((documents: CommitDocument[]) => this.insert(documents));
  private readonly probes = new Batcher((ids: string[]) => this.whichExist('_id', ids));
  private readonly keyProbes = new Batcher((keys: string[]) => this.whichExist('idempotency', keys));
  private readonly holders = new Batcher((ids: string[]) => this.holdersOf(ids));
  private readonly shortReads = new Batcher((reads: string[][]) => this.documentsOf(reads));
  private readonly scanner: CommitScanner;

  private constructor(
    private readonly db: Db,
    private readonly commits: Collection<CommitDocument>,
    private readonly reserve: DiskReserve,
  ) {
    this.scanner = new CommitScanner(db);
  }

  static async open(db: Db, reserve: DiskReserve): Promise<MongoCommitTable> {
    return new MongoCommitTable(db, await openCommits(db), reserve);
  }

  async append(record: CommitRecord, bytes: number): Promise<'stored' | 'conflict'> {
    const document = documentOf(record);
    if (await this.inserts.add(document, bytes)) return 'stored';
    const holder = await this.holders.add(document._id);
    if (holder !== undefined) return holder === record.id ? 'stored' : 'conflict';
    if (document.idempotency && (await this.keyProbes.add(document.idempotency))) return 'conflict';
    throw new Error('The commit met another that is not durable, so its outcome is unknown.');
  }

  async insertInOrder(records: CommitRecord[]): Promise<number> {
    const documents = records.map(documentOf);
    await this.reserve.check();
    const [duplicate] = await writeEach(this.db, { insert: COMMITS, documents, ordered: true });
    return duplicate ?? records.length;
  }

  read(stream: StreamRef, afterVersion: number, limit?: number): Promise<StoredText[]> {
    return readFresh(this.db, () => this.readAfter(stream, afterVersion, limit));
  }

  async findByIdempotencyKey(org: string, key: string): Promise<StoredText | undefined> {
    const idempotency = scopedKey(org, key);
    const found = await readFresh(
      this.db,
      async () =>
        (await this.keyProbes.add(idempotency)) &&
        this.commits.findOne({ idempotency }, { projection: TEXT }),
    );
    return found ? textOf(found) : undefined;
  }

  scan(category: string, cursor?: string): Promise<Scan> {
    return readFresh(this.db, () => this.scanner.scan(category, cursor));
  }

  async overwrite(heads: StreamHead[], json: string): Promise<void> {
    await this.commits.updateMany(documentsAt(heads), { $set: { json } });
  }

  async remove(heads: StreamHead[]): Promise<void> {
    await this.commits.deleteMany(documentsAt(heads));
  }

  /** MongoDB's files and oplog are its own, and a client has no say in them. */
  async scrub(): Promise<void> {}

  ping(): Promise<void> {
    return recordFormat(this.db);
  }

  /** False for each document that met a unique index. */
  private async insert(documents: CommitDocument[]): Promise<boolean[]> {
    await this.reserve.check();
    const duplicates = await writeEach(this.db, { insert: COMMITS, documents });
    return documents.map((_, index) => !duplicates.has(index));
  }

  private async readAfter(stream: StreamRef, afterVersion: number, limit?: number): Promise<StoredText[]> {
    const next = documentId(stream, afterVersion + 1);
    // A reader that has a version is usually up to date, unless that version has been dropped.
    if (afterVersion > 0) {
      const [hasOwn, hasNext] = await Promise.all(
        [documentId(stream, afterVersion), next].map((id) => this.probes.add(id)),
      );
      if (hasOwn && !hasNext) return [];
    }
    const few = limit && limit <= FEW_COMMITS ? await this.readFew(stream, afterVersion, limit) : undefined;
    if (few) return few;
    const range = { _id: { $gte: next, $lte: documentId(stream, LAST_VERSION) } };
    return (await this.commits.find(range, { projection: TEXT, sort: { _id: 1 }, limit }).toArray()).map(
      textOf,
    );
  }

  /** Undefined unless the commits follow on from the version without a gap: they may lie past a part that was dropped. */
  private async readFew(
    stream: StreamRef,
    afterVersion: number,
    limit: number,
  ): Promise<StoredText[] | undefined> {
    const ids = Array.from({ length: limit }, (_, index) => documentId(stream, afterVersion + 1 + index));
    const found = await this.shortReads.add(ids, limit * GUESSED_COMMIT_BYTES);
    const followsOn = found.length > 0 && found.every(({ _id }, index) => _id === ids[index]);
    return followsOn ? found.map(textOf) : undefined;
  }

  private async documentsOf(reads: string[][]): Promise<CommitDocument[][]> {
    const ids = reads.flat();
    const found = await this.commits
      .find({ _id: { $in: ids } }, { projection: TEXT, batchSize: ids.length + 1 })
      .toArray();
    const byId = new Map(found.map((document) => [document._id, document]));
    return reads.map((own) => own.flatMap((id) => byId.get(id) ?? []));
  }

  private async whichExist(field: '_id' | 'idempotency', values: string[]): Promise<boolean[]> {
    const found = await this.commits
      .find({ [field]: { $in: values } }, { projection: { _id: 0, [field]: 1 } })
      .toArray();
    const existing = new Set(found.map((document) => document[field]));
    return values.map((value) => existing.has(value));
  }

  private async holdersOf(ids: string[]): Promise<(string | undefined)[]> {
    const found = await this.commits.find({ _id: { $in: ids } }, { projection: { id: 1 } }).toArray();
    const holders = new Map(found.map(({ _id, id }) => [_id, id]));
    return ids.map((id) => holders.get(id));
  }
}

function textOf({ _id, id, json }: CommitDocument): StoredText {
  return { ...headOf(_id), id, json };
}

function documentsAt(heads: StreamHead[]): { _id: { $in: string[] } } {
  return { _id: { $in: heads.map((head) => documentId(head, head.version)) } };
}
