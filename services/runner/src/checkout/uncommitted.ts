import { existsSync } from 'node:fs';
import { relative } from 'node:path';
import { isRefusal } from '@synod/contracts';
import { unusable, WorkspaceFailure } from '../workspace/failure.ts';
import { type Git, ONLY_READS } from '../workspace/git.ts';
import { contains, type RawPath, shown, toRaw } from '../workspace/paths.ts';
import type { History } from './history.ts';
import type { Local } from './source.ts';
import { coveringEntry } from './staging.ts';
import { standInFor } from './stand-in.ts';
import { readFolder } from './user-folder.ts';

/** What is uncommitted in a project's folder. With a patch, the run starts from it. */
export interface Uncommitted {
  files: string[];
  patch?: Uint8Array;
}

const ONLY_GLOBAL_FILTERS =
  "A runner runs no filter that only a repository's own config names, since agents can write there. Define it with `git config --global`.";

/** Work that is left out is only named, so its new files are not read. */
export async function uncommittedIn(
  sealed: Git,
  local: Local,
  history: History,
  { committed, includes, ownPaths }: { committed: string; includes: boolean; ownPaths: string[] },
): Promise<{ tree?: string; uncommitted?: Uncommitted }> {
  const isUsers = outside(local.top, ownPaths);
  const git = sealed.with(ONLY_READS);
  const plan = {
    committed,
    isBounded: true,
    takesNew: (path: string) => includes && isUsers(path),
    gitFor: (each: Local) => standInFor(git, each, history),
  };
  try {
    const { tree, passedOver } = await readFolder(git, history, local, plan);
    if (includes) {
      const { changed_files: files, patch } = await history.diff(committed, tree);
      return { tree, uncommitted: { files, patch: files.length > 0 ? patch : undefined } };
    }
    const changed = (await history.changes(committed, tree)).map(({ path }) => path);
    return { uncommitted: { files: [...changed, ...passedOver.filter(isUsers)].sort().map(shown) } };
  } catch (error) {
    if (!(error instanceof WorkspaceFailure || isRefusal(error))) throw error;
    // A run that starts from the commit needs nothing of the folder's files.
    if (!includes) return {};
    const cure = /clean filter '.*' failed/.test(error.message) ? ` ${ONLY_GLOBAL_FILTERS}` : '';
    const message = `The run cannot start from the uncommitted work in ${local.top}. ${error.message}${cure} With the ref HEAD, it starts from the last commit.`;
    throw unusable(message, error.details);
  }
}

/** A clone made with `--no-checkout` has no index, and its missing files are nobody's work. */
export function hasFiles({ isBare, index }: Local, hasCommits: boolean): boolean {
  return !isBare && (existsSync(index) || !hasCommits);
}

/** Tells the paths in a repository that lie in none of `own`, which are absolute. */
function outside(top: string, own: readonly string[]): (path: RawPath) => boolean {
  const inside = own.filter((path) => contains(top, path)).map((path) => toRaw(relative(top, path)));
  const entries = new Set(inside.flatMap((path) => [path, `${path}/`]));
  return (path) => coveringEntry(entries, path) === undefined;
}
