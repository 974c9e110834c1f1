import { dirname } from 'node:path';
import { WorkspaceFailure } from '../../workspace/failure.ts';
import { fields, type Git } from '../../workspace/git.ts';
import { childOf, type RawPath, shown, toRaw, toText } from '../../workspace/paths.ts';
import { History } from '../history.ts';
import { borrowObjects, commitOf, gitlinksIn, writeEmptyCommit } from '../objects.ts';
import type { Part } from '../parts.ts';
import { type Local, openLocal, openSubmodule } from '../source.ts';

export interface LocalPart extends Part {
  local: Local;
}

/** The user's repository, which a run's patch is to go into. */
export interface Target {
  top: Local;
  /** It borrows the user's objects. */
  history: History;
  /** Whether the run started before the repository's first commit. */
  isUnborn: boolean;
}

/** The innermost repository around `folder` that has the run's commit, so that a submodule's folder serves too. */
export async function findTarget(git: Git, folder: string, commit: string, scratch: string): Promise<Target> {
  const history = await History.create(git, scratch, commit);
  const isUnborn = commit === (await writeEmptyCommit(history.git));
  const innermost = await openLocal(git, folder);
  for (let top: Local | undefined = innermost; top; ) {
    if (isUnborn || (await commitOf(top.git, commit))) return { top, history, isUnborn };
    top = top.top === '/' ? undefined : await openLocal(git, dirname(top.top)).catch(() => undefined);
  }
  throw new WorkspaceFailure(
    'workspace.unavailable',
    `The run started from the commit ${commit}, which the repository at ${innermost.top} lacks. Run \`git fetch\`, or go to the run's project.`,
  );
}

/** The parts of a commit that the user's folder has. One that it lacks must not hold any of `touched`. */
export async function partsOf(
  git: Git,
  { top, history }: Target,
  commit: string,
  touched: readonly RawPath[],
): Promise<LocalPart[]> {
  const parts: LocalPart[] = [{ path: '', commit, local: top }];
  for (const parent of parts) {
    await borrowObjects(history.folder, parent.local.commonFolder);
    const start = parent.path === '' ? '' : `${toRaw(parent.path)}/`;
    const own = touched.filter((path) => path.startsWith(start)).map((path) => path.slice(start.length));
    // A partial clone fetches what it is asked about.
    const input = Buffer.from(own.map((path) => `${parent.commit}:${path}\n`).join(''), 'latin1');
    await parent.local.git.attempt(['cat-file', '--batch-check'], { input });
    for (const [rawPath, linked] of await gitlinksIn(history.git, parent.commit)) {
      const inParent = toText(rawPath);
      const local = inParent === undefined ? undefined : await openSubmodule(git, parent.local, inParent);
      const path = childOf(parent.path, shown(rawPath));
      if (local && (await commitOf(local.git, linked))) parts.push({ path, commit: linked, local });
      else if (own.some((file) => file.startsWith(`${rawPath}/`))) throw lacksSubmodule(path, linked);
    }
  }
  return parts;
}

export async function pathsIn({ git }: History, patch: Uint8Array): Promise<RawPath[]> {
  if (patch.length === 0) return [];
  const rows = fields(await git.run(['apply', '--numstat', '-z'], { input: patch }));
  return rows.map((row) => row.split('\t').slice(2).join('\t'));
}

function lacksSubmodule(path: string, commit: string): WorkspaceFailure {
  return new WorkspaceFailure(
    'workspace.unavailable',
    `The run changed files in the submodule ${path}, which is not checked out here or lacks the commit ${commit}. Run \`git submodule update --init --recursive\`.`,
  );
}
