import { randomUUID } from 'node:crypto';
import { mkdir, open, readdir, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { Readable } from 'node:stream';
import { blobName } from '../adapters/blob-name.ts';
import { WritesInHand } from '../adapters/writes-in-hand.ts';
import { Batcher } from '../batcher.ts';
import type { BlobRef, BlobStore, Period } from '../ports/blob-store.ts';

/** No organisation's name begins with a dot. */
const INCOMING = '.incoming';

/** A file for each blob, written under another name and renamed once it is whole. */
export class FileBlobStore implements BlobStore {
  private readonly writes = new WritesInHand();
  /** Those who ask at once share one read of a folder, which may be large. */
  private readonly listings = new Batcher(async (orgs: string[]) => {
    const reads = new Map(
      [...new Set(orgs)].map((org) => [org, readdir(join(this.root, org)).catch(ifAbsent)]),
    );
    return Promise.all(orgs.map(async (org) => (await reads.get(org)) ?? []));
  });

  private constructor(private readonly root: string) {}

  /** The caller holds the folder's lock, so whatever is still incoming was left by a crash. */
  static async open(root: string): Promise<FileBlobStore> {
    await rm(join(root, INCOMING), { recursive: true, force: true });
    await mkdir(join(root, INCOMING), { recursive: true });
    await syncFolder(dirname(root));
    return new FileBlobStore(root);
  }

  put(blob: BlobRef, content: Uint8Array | AsyncIterable<Uint8Array>): Promise<void> {
    return this.writes.track(async () => {
      const path = this.pathOf(blob);
      const incoming = join(this.root, INCOMING, randomUUID());
      try {
        await writeDurably(incoming, content);
        await mkdir(dirname(path), { recursive: true });
        await rename(incoming, path);
      } catch (error) {
        await rm(incoming, { force: true });
        throw error;
      }
      await Promise.all([syncFolder(dirname(path)), syncFolder(this.root)]);
    });
  }

  async open(blob: BlobRef, range?: { start: number; end: number }): Promise<Readable | undefined> {
    const file = await open(this.pathOf(blob)).catch(ifAbsent);
    if (!file) return undefined;
    if (!range) return file.createReadStream();
    if (range.start < range.end) return file.createReadStream({ start: range.start, end: range.end - 1 });
    await file.close();
    return Readable.from([]);
  }

  remove(blob: BlobRef): Promise<void> {
    return this.writes.track(() => rm(this.pathOf(blob), { force: true }));
  }

  async startingWith(prefix: BlobRef): Promise<BlobRef[]> {
    const org = dirname(blobName(prefix));
    return (await this.listings.add(org)).filter((id) => id.startsWith(prefix.id)).map((id) => ({ org, id }));
  }

  async *storedIn({ fromMs, toMs }: Period): AsyncIterable<BlobRef> {
    for (const folder of await readdir(this.root, { withFileTypes: true })) {
      if (!folder.isDirectory() || folder.name === INCOMING) continue;
      const org = folder.name;
      for (const id of await this.listings.add(org)) {
        const file = await stat(join(this.root, org, id)).catch(ifAbsent);
        if (file && file.mtimeMs >= fromMs && file.mtimeMs < toMs) yield { org, id };
      }
    }
  }

  /** Only a crash leaves any, and `open` has removed those. */
  async dropUnfinished(): Promise<void> {}

  close(): Promise<void> {
    return this.writes.close();
  }

  private pathOf(blob: BlobRef): string {
    return join(this.root, blobName(blob));
  }
}

function ifAbsent(error: NodeJS.ErrnoException): undefined {
  if (error.code !== 'ENOENT') throw error;
}

async function writeDurably(path: string, content: Uint8Array | AsyncIterable<Uint8Array>): Promise<void> {
  const file = await open(path, 'wx');
  try {
    await writeFile(file, content);
    await file.sync();
  } finally {
    await file.close();
  }
}

/** A file's name is durable only once its folder is. Windows cannot flush a folder. */
async function syncFolder(path: string): Promise<void> {
  if (process.platform === 'win32') return;
  const folder = await open(path);
  try {
    await folder.sync();
  } finally {
    await folder.close();
  }
}
