import { randomUUID } from 'node:crypto';
import { onTestFinished } from 'vitest';
import { ChangeTracker } from '../changes/tracker.ts';
import { folderWith, git } from './folders.ts';

export async function openTracker(options = {}) {
  const tracker = await ChangeTracker.open({ git, stateFolder: folderWith(), ...options });
  onTestFinished(() => tracker.close());
  return tracker;
}

/** Runs `work` as a task, and gives what it changed and ways to revert it: `revert` gives only the files. */
export async function runTask(workspace, work, given) {
  const [tracker, id] = [given ?? (await openTracker()), randomUUID()];
  const watch = await tracker.watch({ workspace, taskId: id, note: {} });
  await work();
  const undo = (options = {}, by = tracker) => by.revert(id, workspace, { keep: async () => {}, ...options });
  const revert = async (options = {}, by = tracker) => (await undo(options, by)).files;
  return { ...(await watch.finish().finally(watch.close)), undo, revert };
}
