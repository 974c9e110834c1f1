import { createReadStream, createWriteStream } from 'node:fs';
import { createInterface } from 'node:readline';
import { pipeline } from 'node:stream/promises';
import type { RawPath } from '../paths.ts';
import type { Entry } from './store.ts';

type Listing = Map<RawPath, Entry>;

const LINES_IN_A_WRITE = 2000;

/**
 * Listings of one workspace on disk, each as its difference from the one before, so that keeping one costs
 * next to nothing while little changes. A listing is known by the length of the file up to its end.
 */
export class Journal {
  bytes = 0;
  private last: Listing = new Map();
  private writing: Promise<unknown> = Promise.resolve();

  constructor(private readonly file: string) {}

  append(listing: Listing): Promise<number> {
    const written = this.writing.then(async () => {
      const output = createWriteStream(this.file, {
        flags: this.bytes === 0 ? 'w' : 'r+',
        start: this.bytes,
      });
      await pipeline(differences(this.last, listing), output);
      this.last = listing;
      this.bytes += output.bytesWritten;
      return this.bytes;
    });
    // The next one writes over whatever a failure left.
    this.writing = written.catch(() => {});
    return written;
  }

  async read(length: number): Promise<Listing> {
    const listing: Listing = new Map();
    if (length === 0) return listing;
    const input = createReadStream(this.file, { end: length - 1 });
    for await (const line of createInterface({ input })) {
      const [path, entry] = JSON.parse(line);
      if (entry) listing.set(path, entry);
      else listing.delete(path);
    }
    // With part of a listing, files that were there before would count as the task's, and a revert delete them.
    if (input.bytesRead !== length) throw new Error(`${this.file} is damaged.`);
    return listing;
  }
}

/** An entry that has not changed is the same object in both. */
function* differences(before: Listing, after: Listing): Generator<string> {
  const lines: string[] = [];
  for (const [path, entry] of after) {
    if (before.get(path) !== entry) lines.push(`${JSON.stringify([path, entry])}\n`);
    if (lines.length >= LINES_IN_A_WRITE) yield lines.splice(0).join('');
  }
  for (const path of before.keys()) if (!after.has(path)) lines.push(`${JSON.stringify([path])}\n`);
  yield lines.join('');
}
