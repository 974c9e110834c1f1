import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { unusable, type WorkspaceFailure } from '../../workspace/failure.ts';
import { fields, type Git } from '../../workspace/git.ts';
import { type RawPath, shown } from '../../workspace/paths.ts';
import { History } from '../history.ts';
import { borrowObjects, commitOf, gitlinksIn, writeEmptyCommit } from '../objects.ts';
import { fromTop, type Part } from '../parts.ts';
import { declarationsOf, type Local, openLocal, openSubmodule } from '../source.ts';

export interface LocalPart extends Part {
  /** None for a submodule that is not checked out. */
  local?: Local;
  gitFolder: string;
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
  throw unusable(
    `The run started from the commit ${commit}, which the repository at ${innermost.top} lacks. Run \`git fetch\`, or go to the run's project.`,
  );
}

/** The parts of a commit that the user's repository has. One that it lacks must not hold any of `touched`. */
export async function partsOf(
  git: Git,
  { top, history }: Target,
  commit: string,
  touched: readonly RawPath[],
): Promise<LocalPart[]> {
  await borrowObjects(history.folder, top.commonFolder);
  const parts: LocalPart[] = [{ path: '', commit, local: top, gitFolder: dirname(top.index) }];
  for (const parent of parts) {
    const start = fromTop(parent, '');
    const own = touched.filter((path) => path.startsWith(start)).map((path) => path.slice(start.length));
    // A partial clone fetches what it is asked about.
    const input = Buffer.from(own.map((path) => `${parent.commit}:${path}\n`).join(''), 'latin1');
    await parent.local?.git.attempt(['cat-file', '--batch-check'], { input });
    const declarations = await declarationsOf(history.git, parent.commit);
    for (const [rawPath, linked] of await gitlinksIn(history.git, parent.commit)) {
      const [inParent, path] = [shown(rawPath), shown(fromTop(parent, rawPath))];
      const local = parent.local && (await openSubmodule(git, parent.local, inParent));
      // Git keeps the repository of a submodule that was removed or moved.
      const kept = join(parent.gitFolder, 'modules', declarations.get(inParent)?.name ?? inParent);
      const gitFolder = local?.commonFolder ?? kept;
      if (existsSync(gitFolder)) await borrowObjects(history.folder, gitFolder);
      if (await commitOf(history.git, linked)) parts.push({ path, commit: linked, local, gitFolder });
      else if (own.some((file) => file.startsWith(`${rawPath}/`))) throw lacksSubmodule(path);
    }
  }
  return parts;
}

/** The user's repository for a part that the run changes. */
export function localOf({ local, path }: LocalPart): Local {
  if (!local) throw lacksSubmodule(path);
  return local;
}

export async function pathsIn({ git }: History, patch: Uint8Array): Promise<RawPath[]> {
  if (patch.length === 0) return [];
  const rows = fields(await git.run(['apply', '--numstat', '-z'], { input: patch }));
  return rows.map((row) => row.split('\t').slice(2).join('\t'));
}

export function lacksSubmodule(path: string): WorkspaceFailure {
  return unusable(
    `The run changed files in the submodule ${path}, which is not checked out here or lacks its commit. Run \`git submodule update --init --recursive\`.`,
  );
}
