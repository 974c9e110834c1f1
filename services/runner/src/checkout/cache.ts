import { existsSync, mkdirSync, readdirSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { lstat, readdir, rm, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { unlessMissing } from '../workspace/failure.ts';
import { isScratch, newScratchPath, removeFolder, sweepScratch } from '../workspace/scratch.ts';

/**
 * A folder for each of a forge's repositories, which holds its mirrors and its LFS content. Past the limit, those
 * that were used longest ago go. One in use has a scratch entry in it, which runners that share the folder see too.
 */
export class MirrorCache {
  private readonly sizes = new Map<string, number>();
  private evicting: Promise<void> = Promise.resolve();

  constructor(
    readonly folder: string,
    private readonly mostBytes: number,
  ) {}

  /** Keeps an entry for as long as `work` takes, since checkouts borrow its objects. */
  async holding<T>(key: string, work: () => Promise<T>): Promise<T> {
    const entry = join(this.folder, key);
    const hold = newScratchPath(entry);
    mkdirSync(entry, { recursive: true, mode: 0o700 });
    writeFileSync(hold, '');
    try {
      return await work();
    } finally {
      await utimes(entry, new Date(), new Date());
      await rm(hold);
      const evict = (): Promise<void> => this.evictAfterUseOf(entry);
      this.evicting = this.evicting.then(evict, evict);
      await this.evicting;
    }
  }

  private async evictAfterUseOf(used: string): Promise<void> {
    this.sizes.delete(used);
    const names = (await readdir(this.folder)).filter((name) => !isScratch(name));
    const entries = names.map((name) => join(this.folder, name));
    let total = 0;
    for (const entry of entries) {
      const bytes = this.sizes.get(entry) ?? (await bytesIn(entry));
      this.sizes.set(entry, bytes);
      total += bytes;
    }
    if (total <= this.mostBytes) return;
    const usedAt = new Map(entries.map((one) => [one, statSync(one, { throwIfNoEntry: false })?.mtimeMs]));
    for (const entry of entries.sort((a, b) => (usedAt.get(a) ?? 0) - (usedAt.get(b) ?? 0))) {
      if (total <= this.mostBytes) return;
      const bytes = this.sizes.get(entry) ?? 0;
      if (await this.remove(entry)) total -= bytes;
    }
  }

  /** False for one that is in use. */
  private async remove(entry: string): Promise<boolean> {
    await sweepScratch(entry).catch(unlessMissing);
    // Nothing is awaited between the look and the rename, so no attempt can begin there.
    if (existsSync(entry)) {
      if (readdirSync(entry).some(isScratch)) return false;
      const doomed = newScratchPath(this.folder);
      renameSync(entry, doomed);
      await removeFolder(doomed);
    }
    this.sizes.delete(entry);
    return true;
  }
}

/** A fetch may be adding and removing files meanwhile. */
async function bytesIn(path: string): Promise<number> {
  const found = await lstat(path).catch(unlessMissing);
  if (!found?.isDirectory()) return found?.size ?? 0;
  let bytes = found.size;
  for (const name of (await readdir(path).catch(unlessMissing)) ?? [])
    bytes += await bytesIn(join(path, name));
  return bytes;
}
