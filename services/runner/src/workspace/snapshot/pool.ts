import { existsSync } from 'node:fs';
import type { Git } from '../git.ts';
import { newScratchPath, removeFolder } from '../scratch.ts';
import { SnapshotStore } from './store.ts';

interface BorrowedStore {
  store: SnapshotStore;
  giveBack(): Promise<void>;
}

interface Pooled {
  store: Promise<SnapshotStore>;
  folder: string;
  borrowers: number;
}

/** Each costs a compressed copy of its workspace on disk and a list of its files in memory. */
const WARM_WORKSPACES = 4;

/** Keeps the stores of the latest workspaces warm. One that nobody has borrowed is only a cache: a revert needs none. */
export class StorePool {
  /** Least recently borrowed first. */
  private readonly warm = new Map<string, Pooled>();

  constructor(
    private readonly git: Git,
    private readonly folder: string,
    private readonly unwatched: string[],
  ) {}

  async borrow(root: string): Promise<BorrowedStore> {
    const known = this.warm.get(root);
    // People clear caches, also under a runner that is up.
    const pooled = known && (known.borrowers > 0 || existsSync(known.folder)) ? known : this.create(root);
    this.warm.delete(root);
    this.warm.set(root, pooled);
    pooled.borrowers += 1;
    try {
      const store = await pooled.store;
      return { store, giveBack: () => this.giveBack(root, pooled, store.isBloated) };
    } catch (error) {
      await this.giveBack(root, pooled, true);
      throw error;
    }
  }

  close(): Promise<void> {
    return this.shrinkTo(0);
  }

  private create(root: string): Pooled {
    const folder = newScratchPath(this.folder);
    return { folder, borrowers: 0, store: SnapshotStore.create(this.git, folder, root, this.unwatched) };
  }

  private async giveBack(root: string, pooled: Pooled, retire: boolean): Promise<void> {
    pooled.borrowers -= 1;
    if (retire && this.warm.get(root) === pooled) this.warm.delete(root);
    if (pooled.borrowers === 0 && this.warm.get(root) !== pooled) await removeFolder(pooled.folder);
    await this.shrinkTo(WARM_WORKSPACES);
  }

  private async shrinkTo(size: number): Promise<void> {
    const surplus = [...this.warm].slice(0, Math.max(0, this.warm.size - size));
    for (const [root] of surplus) this.warm.delete(root);
    const idle = surplus.filter(([, pooled]) => pooled.borrowers === 0);
    await Promise.all(idle.map(([, pooled]) => removeFolder(pooled.folder)));
  }
}
