import type { Actor, AuditFacts, DomainEvent, Json } from '@synod/contracts';
import type { BlobRef } from './blob-store.ts';

export interface StreamRef {
  org: string;
  category: string;
  /** Lower-case letters and digits, unique within the organisation and category. */
  key: string;
}

/** A stream has reached at least this version. */
export interface StreamHead extends StreamRef {
  version: number;
}

/** All that one command did. Versions count from 1 without gaps. */
export interface Commit<Event extends DomainEvent = DomainEvent> extends StreamHead {
  /** Random. It tells a writer's own commit from a rival's after a write of unknown outcome. */
  id: string;
  schema_version: number;
  at_ms: number;
  actor: Actor;
  /** The name of the operation that was called. Synod's own commits have none. */
  operation?: string;
  /** Makes the commit an entry of the audit log. */
  audit?: AuditFacts;
  traceparent?: string;
  /** Only on the commit that starts a run or a task, whose spans all carry it. */
  tracestate?: string;
  idempotency?: {
    /** A hex digest of principal, operation and the caller's key. Unique within the organisation. */
    key: string;
    /** A hex digest of the arguments. */
    fingerprint: string;
    answer: Json;
  };
  events: Event[];
}

/**
 * The one event of a commit that says that its stream is erased. Any kind of stream may end in such commits, and
 * none holds anything that a user wrote. The latest says how far the erasure has come.
 */
export interface Tombstone {
  erased_at_ms: number;
  /** Whose the stream was. No other team is told of the erasure. */
  team?: string;
  /** The last commit that had content. */
  last_version: number;
  /** Only on the stream whose erasure was asked for, until all of it is done. */
  pending?: {
    /** Whether the id is remembered for good. */
    is_lasting: boolean;
    /** The streams that go with it, once they are known. */
    parts?: StreamRef[];
    /** Set once all of it has been cleared: when to do that again, for writes that were still on their way. */
    again_at_ms?: number;
  };
}

export interface Scan {
  heads: StreamHead[];
  /** Opaque. Where the next scan goes on; it may be stored, and used by another process. */
  cursor: string;
  /** Scanning again at once would give more. */
  more: boolean;
}

/** The only truth. A commit of any size fits: large ones are stored by reference. */
export interface EventStore {
  /**
   * `stored` means durable. `conflict` means that another commit holds this version or this idempotency
   * key. A throw means that the outcome is unknown; appending the same commit again is safe, and settles it.
   */
  append(commit: Commit): Promise<'stored' | 'conflict'>;

  /**
   * Appends consecutive commits of one stream in order, and stops at the first conflict, so that none is
   * stored without those before it. Resolves with how many are stored. A throw means what it does for `append`.
   */
  appendInOrder(commits: Commit[]): Promise<number>;

  /**
   * The durable commits after a version, in order. It sees every acknowledged append, by any process.
   * Commits that are stored as blobs are taken off `room.bytes`, and the read ends early once that is below zero.
   */
  read(stream: StreamRef, afterVersion: number, limit?: number, room?: { bytes: number }): Promise<Commit[]>;

  findByIdempotencyKey(org: string, key: string): Promise<Commit | undefined>;

  /**
   * Reports the streams of a category that have changed, in every organisation. A chain of scans that
   * starts without a cursor reports each commit at least once, as a head with its version or a later one,
   * however slow its writer was and whatever its clock says. The first chain to run until `more` is
   * false covers all that was stored before it began. A recent commit may be reported again by each scan.
   */
  scan(category: string, cursor?: string): Promise<Scan>;

  /**
   * Overwrites each commit up to the tombstone's `last_version` with the tombstone, and removes their blobs. Their
   * versions and idempotency keys stay taken, so a writer that has missed the tombstone still meets a conflict.
   * After a throw, doing it again finishes it.
   */
  purge(stream: StreamRef, tombstone: Tombstone): Promise<void>;

  /**
   * Deletes the commits up to a version, with their blobs, and a read then gives those that remain. Their versions
   * are free again, so they must be older than any cached state. After a throw, doing it again finishes it.
   */
  dropThrough(head: StreamHead): Promise<void>;

  /** Makes sure that no file of the store has what was purged or erased, as far as the database lets a client. */
  scrub(): Promise<void>;

  /** If this is the blob of a large commit that is not stored, the stream that it was meant for. */
  streamOfStray(blob: BlobRef): Promise<StreamRef | undefined>;

  /** Throws unless the store can take writes. */
  ping(): Promise<void>;
}

export function streamName({ org, category, key }: StreamRef): string {
  return `${org}/${category}/${key}`;
}
