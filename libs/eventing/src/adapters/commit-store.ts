import { buffer } from 'node:stream/consumers';
import { sha256 } from '../digest.ts';
import type { BlobRef, BlobStore } from '../ports/blob-store.ts';
import {
  type Commit,
  type EventStore,
  type Scan,
  type StreamHead,
  type StreamRef,
  streamName,
} from '../ports/event-store.ts';
import { WritesInHand } from './writes-in-hand.ts';

const MAX_INLINE_BYTES = 256 * 1024;
const MAX_BYTES_AT_ONCE = 8 * 1024 * 1024;

/** A commit as a database holds it. As JSON text, its users' keys mean nothing to the database. */
export interface CommitRecord extends StreamHead {
  id: string;
  idempotency_key: string | undefined;
  /** Null when the text is in the blob store. */
  json: string | null;
}

export type StoredText = Pick<CommitRecord, 'id' | 'json'>;

/** What a database does for the event store. Each method keeps the promise of its namesake there. */
export interface CommitTable extends Pick<EventStore, 'scan' | 'ping'> {
  append(record: CommitRecord, bytes: number): Promise<'stored' | 'conflict'>;
  /** Inserts until a record meets a unique index, whoever holds it, and resolves with how many went in. */
  insertInOrder(records: CommitRecord[]): Promise<number>;
  read(stream: StreamRef, afterVersion: number, limit?: number): Promise<StoredText[]>;
  findByIdempotencyKey(org: string, key: string): Promise<StoredText | undefined>;
}

/** The event store of both backings: commits as text in a table, and large ones in the blob store. */
export class CommitStore implements EventStore {
  private readonly writes = new WritesInHand();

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
    for (const { id, json } of await this.table.read(stream, afterVersion, limit)) {
      const text = json ?? (await this.referencedText(stream.org, id));
      commits.push(JSON.parse(text));
      if (!room || json) continue;
      room.bytes -= text.length;
      if (room.bytes < 0) break;
    }
    return commits;
  }

  async findByIdempotencyKey(org: string, key: string): Promise<Commit | undefined> {
    const found = await this.table.findByIdempotencyKey(org, key);
    return found && JSON.parse(found.json ?? (await this.referencedText(org, found.id)));
  }

  async scan(category: string, cursor?: string): Promise<Scan> {
    const scan = await this.table.scan(category, cursor);
    return { ...scan, heads: latestHeads(scan.heads) };
  }

  ping(): Promise<void> {
    return this.writes.track(() => this.table.ping());
  }

  close(): Promise<void> {
    return this.writes.close();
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

  private async referencedText(org: string, commitId: string): Promise<string> {
    const content = await this.blobs.open(blobOf(org, commitId));
    if (!content) throw new Error(`The blob that holds commit ${commitId} is missing.`);
    return (await buffer(content)).toString();
  }
}

function recordOf(
  { org, category, key, version, id, idempotency }: Commit,
  json: string | null,
): CommitRecord {
  return { org, category, key, version, id, idempotency_key: idempotency?.key, json };
}

function blobOf(org: string, commitId: string): BlobRef {
  return { org, id: `commit_${sha256(commitId)}` };
}

function latestHeads(heads: StreamHead[]): StreamHead[] {
  const latest = new Map<string, StreamHead>();
  for (const head of heads) {
    const name = streamName(head);
    if (head.version > (latest.get(name)?.version ?? 0)) latest.set(name, head);
  }
  return [...latest.values()];
}
