import { setImmediate } from 'node:timers/promises';
import { ancestorsOf, childOf, type RawPath } from '../paths.ts';
import { blobId, readContent } from '../snapshot/content.ts';
import { look, namesIn, pauseIsDue } from '../snapshot/scan.ts';
import { type Change, concernsFile, type State, sameState } from './compare.ts';

/** A change to undo, with what is at its path now. */
export interface Undo extends Change {
  now?: State;
}

interface RevertPlan {
  undos: Undo[];
  conflicts: RawPath[];
}

/**
 * Reads the workspace and writes nothing. A path that is already as it was needs no undoing, so a
 * revert that was cut short can be asked for again.
 */
export async function planRevert(root: string, changes: Change[]): Promise<RevertPlan> {
  const byPath = new Map(changes.map((change) => [change.path, change]));
  const plan: RevertPlan = { undos: [], conflicts: [] };

  /** Whether a path's place can be emptied without losing what the task did not put there. */
  const canClear = (folder: RawPath): boolean =>
    namesIn(root, folder)?.every((name) => {
      const path = childOf(folder, name);
      if (byPath.get(path)?.after === undefined) return false;
      return look(root, path)?.kind !== 'folder' || canClear(path);
    }) ?? false;

  for (const change of changes) {
    if (pauseIsDue()) await setImmediate();
    const { path, before, after } = change;
    const barrier = ancestorsOf(path).find((folder) => (look(root, folder)?.kind ?? 'folder') !== 'folder');
    const now = barrier === undefined ? stateOf(root, path) : undefined;
    if (sameState(now, before)) continue;
    // A link or a file on the way is never followed. It may be the task's own, which the revert removes.
    const barred = barrier !== undefined && byPath.get(barrier)?.before?.kind !== 'folder';
    const occupied = now?.kind === 'folder' && before?.blob !== undefined && !canClear(path);
    const onlyFolders = !concernsFile(change) && (now?.kind ?? 'folder') === 'folder';
    if (barred || occupied || !(sameState(now, after) || onlyFolders)) plan.conflicts.push(path);
    else if (sameState(now, after)) plan.undos.push({ ...change, now });
  }
  return plan;
}

function stateOf(root: string, path: RawPath): State | undefined {
  const seen = look(root, path);
  if (seen === undefined || seen.kind === 'folder' || seen.kind === 'special') return seen;
  const content = readContent(root, path, seen);
  return { ...seen, blob: content && blobId(content) };
}
