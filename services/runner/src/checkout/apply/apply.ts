import { realpath } from 'node:fs/promises';
import { join } from 'node:path';
import type { Git } from '../../workspace/git.ts';
import { shown } from '../../workspace/paths.ts';
import { withScratchFolder } from '../../workspace/scratch.ts';
import type { Change } from '../history.ts';
import { flatten } from '../parts.ts';
import { withUsersFilters } from './merge.ts';
import { findTarget, partsOf, pathsIn } from './target.ts';
import { type Committed, commitToBranch } from './to-branch.ts';
import { writeToFolder } from './to-folder.ts';

interface RunPatch {
  commit: string;
  /** The work that the run started from, as a patch on the commit. */
  uncommitted?: Uint8Array;
  patch: Uint8Array;
}

interface Destination {
  /** Any folder of the repository. */
  folder: string;
  /** Where to commit the changes, in place of writing them to the folder. */
  branch?: { name: string; message: string };
  /** Lets the changes undo the user's uncommitted work. */
  force?: boolean;
}

interface Applied {
  top: string;
  /** Empty if the changes were there already. */
  changed_files: string[];
  /** Those among them that are gone. */
  deleted_files: string[];
  /** The branch's new tip in each repository that changed. */
  commits: Committed[];
}

/** Merges a run's changes into the user's repository: all of them, or none and a `WorkspaceFailure`. */
export function applyPatch(
  git: Git,
  run: RunPatch,
  { folder, branch, force }: Destination,
): Promise<Applied> {
  return withScratchFolder(async (scratch) => {
    const target = await findTarget(git, folder, run.commit, join(await realpath(scratch), 'history'));
    const { history } = target;
    const uncommitted = run.uncommitted ?? new Uint8Array();
    const touched = await pathsIn(history, run.patch);
    const everyPath = [...touched, ...(await pathsIn(history, uncommitted))];
    const parts = await partsOf(git, target, run.commit, everyPath);
    const committed = await flatten(history, parts);
    const base = await history.apply(committed, { id: 'of the uncommitted work', patch: uncommitted });
    const raw = await history.apply(base, { id: 'of the run', patch: run.patch });
    const trees = { committed, base, changed: await withUsersFilters(history, parts, base, raw) };
    const { changes, commits } = branch
      ? await commitToBranch(git, target, { ...trees, ...branch, commit: run.commit, touched: everyPath })
      : { changes: await writeToFolder(git, target, { ...trees, touched, parts, force }), commits: [] };
    const named = (some: Change[]): string[] => some.map(({ path }) => shown(path));
    const deleted_files = named(changes.filter(({ status }) => status === 'D'));
    return { top: target.top.top, changed_files: named(changes), deleted_files, commits };
  });
}
