import { rename } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { GRACE_MS } from '../../process/process-tree.ts';
import { abandonedScratch, newScratchPath, removeFolder } from '../scratch.ts';
import { SnapshotStore } from '../snapshot/store.ts';
import { BEAT_MS, type Subject, type TaskChanges, type Tools, Watch } from './watch.ts';

/** A task that an earlier life of the runner started, and whose changes Synod may not have. */
export interface Recovered extends Subject {
  changes: PromiseSettledResult<TaskChanges>;
  /** Call it once Synod has the changes. Until then, every start of the runner finds the task again. */
  close(): Promise<void>;
}

/** After its last beat, a runner may have lived for one more, and its agents then had their grace. */
export const AFTERLIFE_MS = BEAT_MS + GRACE_MS + 500;

/** Finishes the watches in the stores that ended processes left, and removes the other stores. */
export async function recoverWatches(
  parent: string,
  tools: Omit<Tools, 'store'>,
  unwatched: string[],
): Promise<Recovered[]> {
  const recovered: Recovered[] = [];
  for (const abandoned of await abandonedScratch(parent)) {
    const folder = newScratchPath(parent);
    await rename(abandoned, folder);
    const watches = await Watch.leftIn(folder);
    let open = watches.length;
    if (open === 0) await removeFolder(folder);
    for (const watch of watches) {
      const { taskId, workspace, note } = watch.start;
      const store = new SnapshotStore(tools.git, folder, workspace, unwatched);
      const [changes] = await Promise.allSettled([changesOf(watch, { ...tools, store })]);
      const close = async (): Promise<void> => {
        await watch.remove();
        if (--open === 0) await removeFolder(folder);
      };
      recovered.push({ taskId, workspace, note, changes, close });
    }
  }
  return recovered;
}

async function changesOf(watch: Watch, tools: Tools): Promise<TaskChanges> {
  const known = await watch.finished();
  if (known) return known;
  const untilMs = (await watch.lastBeatAtMs()) + AFTERLIFE_MS;
  // A runner can be back before the agents of its last life have ended.
  await sleep(Math.max(0, Math.min(untilMs - Date.now(), AFTERLIFE_MS)));
  return watch.finish(tools, untilMs);
}
