import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { copyIndex, type Git, type TreeEntry } from '../workspace/git.ts';
import { childOf, type RawPath, toText } from '../workspace/paths.ts';
import type { History } from './history.ts';
import { borrowObjects, gitlinksIn, TREE } from './objects.ts';
import { fromTop, type Part } from './parts.ts';
import { type Local, openSubmodule } from './source.ts';
import { type StagingPlan, stage, type WorkingCopy } from './staging.ts';

/** One repository in the user's folder. Its git has a copy of the user's index, and writes objects to the history. */
export type UserPart = Part & WorkingCopy;

interface FolderState {
  /** Flat. */
  tree: string;
  parts: UserPart[];
  /** Untracked files that were not taken. */
  passedOver: RawPath[];
}

interface FolderPlan extends StagingPlan {
  /** The flat tree of the run's commit. A submodule that is not checked out counts as unchanged from it. */
  committed: string;
  /** The git that reads a repository's files. By default, the user's own. */
  gitFor?(local: Local): Promise<Git>;
}

/** With a split or a sparse index, git would write beside the user's own or leave folders unread. */
const PRIVATE_INDEX = { 'core.splitIndex': 'false', 'index.sparse': 'false', 'core.safecrlf': 'false' };

/**
 * What `git add --all` would make of the user's folder and of its submodules, by the user's own rules for
 * ignoring, line ends and filters. The user's index and refs are only read.
 */
export async function readFolder(
  git: Git,
  history: History,
  top: Local,
  plan: FolderPlan,
): Promise<FolderState> {
  const state: Omit<FolderState, 'tree'> = { parts: [], passedOver: [] };

  async function read(local: Local, path: string, commit: string): Promise<string> {
    const part = {
      path,
      commit,
      ...(await workingCopyOf({ ...local, git: (await plan.gitFor?.(local)) ?? local.git }, history)),
    };
    state.parts.push(part);
    const takesNew = (inPart: RawPath): boolean => plan.takesNew(fromTop(part, inPart));
    const { tree, passedOver } = await stage(part, { ...plan, takesNew });
    for (const inPart of passedOver) state.passedOver.push(fromTop(part, inPart));
    const folders: [RawPath, TreeEntry][] = [];
    for (const [rawPath, linked] of await gitlinksIn(history.git, tree)) {
      const inParent = toText(rawPath);
      if (inParent === undefined) continue;
      const [submodule, inner] = [await openSubmodule(git, local, inParent), childOf(path, inParent)];
      const id = submodule
        ? await read(submodule, inner, linked)
        : await history.git.find(['rev-parse', '--quiet', '--verify', `${plan.committed}:${inner}/`]);
      if (id !== undefined) folders.push([rawPath, { mode: TREE, id }]);
    }
    return history.edit(tree, folders);
  }

  return { tree: await read(top, '', ''), ...state };
}

async function workingCopyOf(local: Local, history: History): Promise<WorkingCopy> {
  const index = join(history.folder, `index-${randomUUID()}`);
  if (existsSync(local.index)) await copyIndex(local.index, index);
  await borrowObjects(history.folder, local.commonFolder);
  const env = { GIT_INDEX_FILE: index, GIT_OBJECT_DIRECTORY: join(history.folder, 'objects') };
  const git = local.git.with({ env, config: PRIVATE_INDEX });
  return { folder: local.top, objectFormat: local.objectFormat, git };
}
