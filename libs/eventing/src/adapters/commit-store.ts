import { buffer } from 'node:stream/consumers';
import pLimit from 'p-limit';
import { sha256 } from '../digest.ts';
import type { BlobRef, BlobStore } from '../ports/blob-store.ts';
import {
  type Commit,
  type EventStore,
  type Scan,
  type StreamHead,
  type StreamRef,
  streamName,
  type Tombstone,
} from '../ports/event-store.ts';
import { tombstoneContent } from '../tombstone.ts';
import { WritesInHand } from './writes-in-hand.ts';

const MAX_INLINE_BYTES = 256 * 1024;
const MAX_BYTES_AT_ONCE = 8 * 1024 * 1024;
/** A page is in memory at once, and is changed by one write. */
const PAGE_RECORDS = 128;
/** Each is in memory several times over while it is read, and a process that starts may load many streams at once. */
const BLOBS_AT_ONCE = 4;
const BLOB_PREFIX = 'commit_';

/** A commit as a database holds it. As JSON text, its users' keys mean nothing to the database. */
export interface CommitRecord extends StreamHead {
  id: string;
  idempotency_key: string | undefined;
  /** Null when the text is in the blob store. That of a purged commit lacks the fields above. */
  json: string | null;
}

export type StoredText = Omit<CommitRecord, 'idempotency_key'>;

/** What a database does for the event store. Each method keeps the promise of its namesake there. */
export interface CommitTable extends Pick<EventStore, 'scan' | 'scrub' | 'ping'> {
  append(record: CommitRecord, bytes: number): Promise<'stored' | 'conflict'>;
  /** Inserts until a record meets a unique index, whoever holds it, and resolves with how many went in. */
  insertInOrder(records: CommitRecord[]): Promise<number>;
  read(stream: StreamRef, afterVersion: number, limit?: number): Promise<StoredText[]>;
  findByIdempotencyKey(org: string, key: string): Promise<StoredText | undefined>;
  overwrite(heads: StreamHead[], json: string): Promise<void>;
  remove(heads: StreamHead[]): Promise<void>;
}

/** The event store of both backings: commits as text in a table, and large ones in the blob store. */
export class CommitStore implements EventStore {
  private readonly writes = new WritesInHand();
  private readonly blobReads = pLimit(BLOBS_AT_ONCE);

  constructor(
    private readonly table: CommitTable,
    private readonly blobs: BlobStore,
  ) {}

  append(commit: Commit): Promise<'stored' | 'conflict'> {
    return this.writes.track(() => {
      const json = JSON.stringify(commit);
      const bytes = Buffer.byteLength(json);
      if (bytes > MAX_INLINE_BYTES) return this.appendByReference(commit, json);
      return this.table.append(recordOf(commit, json), bytes);
    });
  }

  async appendInOrder(commits: Commit[]): Promise<number> {
    let stored = commits.length > 1 ? await this.writes.track(() => this.insertAtOnce(commits)) : 0;
    for (const commit of commits.slice(stored)) {
      if ((await this.append(commit)) === 'conflict') break;
      stored++;
    }
    return stored;
  }

  async read(
    stream: StreamRef,
    afterVersion: number,
    limit?: number,
    room?: { bytes: number },
  ): Promise<Commit[]> {
    if (limit === 0) return [];
    const commits: Commit[] = [];
    for (const record of await this.table.read(stream, afterVersion, limit)) {
      const text = record.json ?? (await this.referencedText(stream.org, record.id));
      commits.push(commitOf(record, text));
      if (!room || record.json) continue;
      room.bytes -= text.length;
      if (room.bytes < 0) break;
    }
    return commits;
  }

  async findByIdempotencyKey(org: string, key: string): Promise<Commit | undefined> {
    const found = await this.table.findByIdempotencyKey(org, key);
    return found && commitOf(found, found.json ?? (await this.referencedText(org, found.id)));
  }

  async scan(category: string, cursor?: string): Promise<Scan> {
    const scan = await this.table.scan(category, cursor);
    return { ...scan, heads: latestHeads(scan.heads) };
  }

  async purge(stream: StreamRef, { erased_at_ms, team, last_version }: Tombstone): Promise<void> {
    const content = tombstoneContent({ erased_at_ms, team, last_version });
    const plain = JSON.stringify(content);
    // A record lets go of its blob first, so that no reader misses it. The mark tells a later try of the blob.
    const marked = JSON.stringify({ ...content, had_blob: true });
    for await (const page of this.pagesThrough({ ...stream, version: last_version })) {
      const large = page.filter(({ json }) => json === null || json === marked);
      const small = page.filter(({ json }) => json !== null && json !== marked && json !== plain);
      if (small.length > 0) await this.writes.track(() => this.table.overwrite(small, plain));
      if (large.length > 0) await this.writes.track(() => this.table.overwrite(large, marked));
      await this.removeBlobs(large);
    }
  }

  async dropThrough(head: StreamHead): Promise<void> {
    for await (const page of this.pagesThrough(head)) {
      await this.removeBlobs(page.filter(({ json }) => json === null));
      await this.writes.track(() => this.table.remove(page));
    }
  }

  scrub(): Promise<void> {
    return this.writes.track(() => this.table.scrub());
  }

  async streamOfStray(blob: BlobRef): Promise<StreamRef | undefined> {
    const content = blob.id.startsWith(BLOB_PREFIX) && (await this.blobs.open(blob));
    if (!content) return undefined;
    const { org, category, key, version, id }: Commit = JSON.parse((await buffer(content)).toString());
    const stream = { org, category, key };
    const [holder] = await this.table.read(stream, version - 1, 1);
    return holder?.id === id && holder.json === null ? undefined : stream;
  }

  ping(): Promise<void> {
    return this.writes.track(() => this.table.ping());
  }

  close(): Promise<void> {
    return this.writes.close();
  }

  private async *pagesThrough(head: StreamHead): AsyncIterable<StoredText[]> {
    for (let after = 0; after < head.version; ) {
      const read = await this.table.read(head, after, PAGE_RECORDS);
      const page = read.filter(({ version }) => version <= head.version);
      if (page.length > 0) yield page;
      after = page[PAGE_RECORDS - 1]?.version ?? head.version;
    }
  }

  private async removeBlobs(records: StoredText[]): Promise<void> {
    await Promise.all(records.map(({ org, id }) => this.blobs.remove(blobOf(org, id))));
  }

  /** Inserts as many of the leading commits as fit in one round trip. */
  private insertAtOnce(commits: Commit[]): Promise<number> {
    const records: CommitRecord[] = [];
    let total = 0;
    for (const commit of commits) {
      const json = JSON.stringify(commit);
      const bytes = Buffer.byteLength(json);
      total += bytes;
      if (bytes > MAX_INLINE_BYTES || total > MAX_BYTES_AT_ONCE) break;
      records.push(recordOf(commit, json));
    }
    return records.length > 0 ? this.table.insertInOrder(records) : Promise.resolve(0);
  }

  private async appendByReference(commit: Commit, json: string): Promise<'stored' | 'conflict'> {
    const blob = blobOf(commit.org, commit.id);
    await this.blobs.put(blob, Buffer.from(json));
    const outcome = await this.table.append(recordOf(commit, null), 0);
    // A conflict is final, so nothing will ever point at the blob. Failing to remove it only wastes space.
    if (outcome === 'conflict') await this.blobs.remove(blob).catch(() => {});
    return outcome;
  }

  private referencedText(org: string, commitId: string): Promise<string> {
    return this.blobReads(async () => {
      const content = await this.blobs.open(blobOf(org, commitId));
      if (!content) throw new Error(`The blob that holds commit ${commitId} is missing.`);
      return (await buffer(content)).toString();
    });
  }
}

function recordOf(
  { org, category, key, version, id, idempotency }: Commit,
  json: string | null,
): CommitRecord {
  return { org, category, key, version, id, idempotency_key: idempotency?.key, json };
}

function commitOf({ org, category, key, version, id }: StoredText, text: string): Commit {
  return Object.assign(JSON.parse(text), { org, category, key, version, id });
}

function blobOf(org: string, commitId: string): BlobRef {
  return { org, id: BLOB_PREFIX + sha256(commitId) };
}

function latestHeads(heads: StreamHead[]): StreamHead[] {
  const latest = new Map<string, StreamHead>();
  for (const head of heads) {
    const name = streamName(head);
    if (head.version > (latest.get(name)?.version ?? 0)) latest.set(name, head);
  }
  return [...latest.values()];
}
