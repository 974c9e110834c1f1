import { randomUUID } from 'node:crypto';
import { copyFile, mkdir, readdir, realpath, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { isIndexFile } from '../workspace/changes/git/repositories.ts';
import { type Git, LFS_FILTER } from '../workspace/git.ts';
import { contains } from '../workspace/paths.ts';
import type { History } from './history.ts';
import { commitOf, createGitFolder } from './objects.ts';
import { type Local, settingsOf } from './source.ts';

/** How files are read, and which filters they cannot do without. None of these names a program. */
const READING_KEY =
  /^(core\.(autocrlf|eol|filemode|symlinks|ignorecase|precomposeunicode|trustctime|checkstat|excludesfile|attributesfile|sparsecheckout(cone)?)|filter\..*\.required)$/;

/**
 * A git for the files of a project's folder that does not read the repository's own config. Agents work in that
 * folder, and a filter that one planted there would run with all of the runner's rights.
 */
export async function standInFor(sealed: Git, local: Local, history: History): Promise<Git> {
  const folder = join(history.folder, `git-${randomUUID()}`);
  const [settings, head] = await Promise.all([
    settingsOf(local.git),
    commitOf(local.git, 'HEAD'),
    createGitFolder(sealed, folder, local.objectFormat),
  ]);
  if (head) await writeFile(join(folder, 'HEAD'), `${head}\n`);
  for (const name of ['info/exclude', 'info/attributes'])
    await copyFromRepository(local.commonFolder, name, folder);
  const own = dirname(local.index);
  for (const name of (await readdir(own)).filter((file) => file !== 'index' && isIndexFile(file)))
    await copyFromRepository(own, name, folder);

  const taken = settings.filter(
    ({ key, isOwn }) => READING_KEY.test(key) || (!isOwn && key.startsWith('filter.')),
  );
  const usesLfs = settings.some(({ key }) => key.startsWith('filter.lfs.'));
  return local.git.with({
    env: { GIT_DIR: folder, GIT_WORK_TREE: local.top },
    config: { 'lfs.storage': join(local.commonFolder, 'lfs'), ...(usesLfs && LFS_FILTER) },
    secretConfig: Object.fromEntries(taken.map(({ key, value }) => [key, value])),
  });
}

/** Copies a file of a git directory into another, unless it is missing or a link leads out of the first. */
export async function copyFromRepository(from: string, name: string, to: string): Promise<void> {
  const real = await realpath(join(from, name)).catch(() => undefined);
  if (real === undefined || !contains(await realpath(from), real) || !(await stat(real)).isFile()) return;
  await mkdir(dirname(join(to, name)), { recursive: true });
  await copyFile(real, join(to, name));
}
