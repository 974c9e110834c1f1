import { type Collection, type Db, Timestamp } from 'mongodb';
import type { CommitRecord } from '../../adapters/commit-store.ts';
import { type StreamHead, type StreamRef, streamName } from '../../ports/event-store.ts';

export const COMMITS = 'commits';
const VERSION_DIGITS = 12;
export const LAST_VERSION = 10 ** VERSION_DIGITS - 1;

/** The server replaces an empty top-level timestamp with its own clock, which never repeats or goes back. */
const UNSTAMPED = new Timestamp({ t: 0, i: 0 });

export interface CommitDocument {
  /** Stream and version. Its index keeps versions unique and serves every read of a stream. */
  _id: string;
  stamp: Timestamp;
  category: string;
  id: string;
  idempotency?: string;
  json: string | null;
}

export async function openCommits(db: Db): Promise<Collection<CommitDocument>> {
  const commits = db.collection<CommitDocument>(COMMITS);
  await commits.createIndexes([
    { key: { idempotency: 1 }, unique: true, partialFilterExpression: { idempotency: { $exists: true } } },
    // With `_id` in it, a scan reads no document.
    { key: { category: 1, stamp: 1, _id: 1 } },
  ]);
  return commits;
}

/** A collection keeps its UUID on every member of its replica set, and gets a new one from `mongorestore`. */
export async function copyIdOf(db: Db): Promise<string> {
  const [commits] = await db.listCollections({ name: COMMITS }, { nameOnly: false }).toArray();
  return commits?.info?.uuid?.toString('hex') ?? 'unknown';
}

export function documentId(stream: StreamRef, version: number): string {
  return `${streamName(stream)}/${String(version).padStart(VERSION_DIGITS, '0')}`;
}

export function headOf(id: string): StreamHead {
  const [org = '', category = '', key = '', version] = id.split('/');
  return { org, category, key, version: Number(version) };
}

export function scopedKey(org: string, idempotencyKey: string): string {
  return `${org}/${idempotencyKey}`;
}

export function documentOf(record: CommitRecord): CommitDocument {
  const { org, category, version, id, idempotency_key, json } = record;
  const document: CommitDocument = { _id: documentId(record, version), stamp: UNSTAMPED, category, id, json };
  if (idempotency_key !== undefined) document.idempotency = scopedKey(org, idempotency_key);
  return document;
}
