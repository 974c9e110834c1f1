import { mkdir, realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { limits, Refusal } from '@synod/contracts';
import type { Git } from '../git.ts';
import { newScratchPath, removeFolder, sweepScratch } from '../scratch.ts';
import { StorePool } from '../snapshot/pool.ts';
import { isIntact } from '../snapshot/scan.ts';
import { type ChangeRecord, ChangeRecords, type Retention } from './records.ts';
import { type Recovered, recoverWatches } from './recovery.ts';
import { type Reverted, type RevertOptions, revertRecord } from './revert.ts';
import { type Subject, type TaskChanges, Watch } from './watch.ts';

interface TrackerOptions {
  git: Git;
  stateFolder: string;
  /** Synod's own data and secrets, which change by themselves and may lie in a workspace. */
  unwatched?: string[];
  retention?: Retention;
}

export interface OpenWatch {
  /** Call it once, however the task ended. */
  finish(): Promise<TaskChanges>;
  /** Call it once Synod has the changes. Otherwise the runner's next start recovers them. */
  close(): Promise<void>;
}

/** Tells what a task changed in its workspace, and undoes it. */
export class ChangeTracker {
  private constructor(
    private readonly git: Git,
    private readonly snapshots: string,
    private readonly stores: StorePool,
    private readonly records: ChangeRecords,
    /** They were recorded before anything else could write in their workspaces. */
    readonly recovered: Recovered[],
  ) {}

  static async open({ git, stateFolder, unwatched = [], retention }: TrackerOptions): Promise<ChangeTracker> {
    const [snapshots, changes] = [join(stateFolder, 'snapshots'), join(stateFolder, 'changes')];
    for (const folder of [snapshots, changes]) await mkdir(folder, { recursive: true, mode: 0o700 });
    await sweepScratch(changes);
    const own = await Promise.all(
      [stateFolder, ...unwatched].map((path) => realpath(path).catch(() => path)),
    );
    const records = await ChangeRecords.open(changes, retention);
    const recovered = await recoverWatches(snapshots, { git, records }, own);
    return new ChangeTracker(git, snapshots, new StorePool(git, snapshots, own), records, recovered);
  }

  async watch(subject: Subject, signal?: AbortSignal): Promise<OpenWatch> {
    const { git, records } = this;
    const { store, giveBack } = await this.stores.borrow(subject.workspace);
    try {
      const watch = await Watch.begin(store, subject, signal);
      return {
        finish: () => watch.finish({ git, store, records }),
        close: () => watch.remove().finally(giveBack),
      };
    } catch (error) {
      await giveBack();
      throw error;
    }
  }

  /** The caller holds the workspace's turn. */
  async revert(taskId: string, workspace: string, options: RevertOptions): Promise<Reverted> {
    const record = await this.revertible(taskId, workspace);
    const scratch = newScratchPath(this.snapshots);
    return revertRecord(record, { git: this.git, scratch }, options).finally(() => removeFolder(scratch));
  }

  /** Removes what a revert of the task would need, which includes all that it wrote. */
  forget(taskId: string): Promise<void> {
    return this.records.remove(taskId);
  }

  close(): Promise<void> {
    return this.stores.close();
  }

  private async revertible(taskId: string, workspace: string): Promise<ChangeRecord> {
    const record = await this.records.load(taskId);
    if (record?.workspace !== workspace) {
      throw new Refusal(
        'state.conflict',
        'The runner has no record of what this task replaced.',
        `It keeps one for each of the last ${limits.revertible_tasks.max} tasks that it saw to their end, as far as the limit revertible_bytes allows. Undo the changes by hand.`,
      );
    }
    if (await isIntact(workspace)) return record;
    throw new Refusal(
      'state.conflict',
      `The workspace ${workspace} was deleted, moved or replaced.`,
      'Put it back, then revert again.',
    );
  }
}
