import type { Readable } from 'node:stream';

export interface BlobRef {
  org: string;
  /** Lower-case letters, digits and underscores. */
  id: string;
}

/** From `fromMs` up to but not including `toMs`. */
export interface Period {
  fromMs: number;
  toMs: number;
}

/** Bytes that never change. A blob is durable and whole once `put` resolves, and absent before. */
export interface BlobStore {
  /** An id always stands for the same bytes, so putting it again, even at the same time, is harmless. */
  put(blob: BlobRef, content: Uint8Array | AsyncIterable<Uint8Array>): Promise<void>;
  /** Bytes from `start` up to but not including `end`. Undefined when there is no such blob. */
  open(blob: BlobRef, range?: { start: number; end: number }): Promise<Readable | undefined>;
  /** One that is cut off leaves the blob whole, or else absent to `open` though `startingWith` may still list it. */
  remove(blob: BlobRef): Promise<void>;
  /** An organisation's blobs whose ids start with a prefix, in any order. */
  startingWith(prefix: BlobRef): Promise<BlobRef[]>;
  /** The blobs of every organisation that were put in a period, by the store's clock. They may be removed meanwhile. */
  storedIn(period: Period): AsyncIterable<BlobRef>;
  /** Removes what is left of the puts that began in a period and never ended, and of any `remove` that was cut off. */
  dropUnfinished(period: Period): Promise<void>;
}
