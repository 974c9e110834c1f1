import { existsSync, readFileSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathsIn, realPath, upwardsFrom } from './mounts.ts';

/** The git repository that a user's folder lies in. */
export interface Repository {
  top: string;
  /** Outside `top` for a linked worktree. */
  gitFolder: string;
}

/** `mayHold` keeps the search from leaving for a repository that is not the folder's own, such as a home folder's. */
export function repositoryOf(folder: string, mayHold: (top: string) => boolean): Repository | undefined {
  const top = upwardsFrom(folder).find((path) => !mayHold(path) || existsSync(join(path, '.git')));
  if (top === undefined || !mayHold(top)) return undefined;
  const entry = join(top, '.git');
  // An agent may have put a link there.
  return realPath(entry) === entry ? { top, gitFolder: mainGitFolder(entry) ?? entry } : undefined;
}

/** An agent may have written the `.git` file, so it counts only if the folder that it names points back to it. */
function mainGitFolder(entry: string): string | undefined {
  const pathIn = (file: string): string | undefined => {
    if (!statSync(file).isFile()) return undefined;
    return realPath(resolve(file, '..', readFileSync(file, 'utf8').replace('gitdir: ', '').trim()));
  };
  try {
    const own = pathIn(entry);
    if (own === undefined || pathIn(join(own, 'gitdir')) !== entry) return undefined;
    const [, main] = /^(.+)\/worktrees\/[^/]+$/.exec(own) ?? [];
    // Any folder may be named `worktrees`, and an agent may work in it.
    return main && ['HEAD', 'objects'].every((name) => existsSync(join(main, name))) ? main : undefined;
  } catch {
    return undefined;
  }
}

function foldersIn(folder: string): string[] {
  return pathsIn(folder, (entry) => entry.isDirectory());
}

/** What tells git which programs to run, also in worktrees and submodules. The user's own git would obey it. */
export function gitSettingsIn(gitFolder: string): string[] {
  // A submodule's name may have slashes, which make folders that are no repositories.
  if (!existsSync(join(gitFolder, 'HEAD'))) return foldersIn(gitFolder).flatMap(gitSettingsIn);
  return [
    ...['config', 'config.worktree', 'commondir', 'hooks'].map((name) => join(gitFolder, name)),
    ...['modules', 'worktrees'].flatMap((name) => foldersIn(join(gitFolder, name))).flatMap(gitSettingsIn),
  ];
}
