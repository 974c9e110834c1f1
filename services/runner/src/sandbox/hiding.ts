import { createHash } from 'node:crypto';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { isFolder, isWithin, type Mounts, makeIfMissing, pathsIn, realPath } from './mounts.ts';
import type { Repository } from './repository.ts';

/** Each is a mount of its own. */
const MOST_NEIGHBOURS = 50;

/**
 * The cover of a file goes when the file is replaced, as a token is from time to time. So its folder is hidden
 * instead, and the rest of that shown again, unless new files must be able to appear there.
 */
export function hideSecret(mounts: Mounts, path: string, isBusy: (folder: string) => boolean): void {
  const folder = dirname(path);
  const paths = isFolder(path) || isBusy(folder) ? [] : pathsIn(folder);
  if (paths.length > 0 && paths.length <= MOST_NEIGHBOURS) {
    const neighbours = paths.filter((one) => realPath(one) !== path);
    const before = neighbours.map((one) => [one, mounts.accessAt(realPath(one) ?? one)] as const);
    mounts.set(folder, 'hidden', ['write', 'read']);
    for (const [one, access] of before) if (access !== 'private') mounts.set(one, access);
  }
  mounts.set(path, 'hidden', ['write', 'read']);
}

/** `git add --all` fails at a hidden file, so the sandbox's git gets a list of excludes that names those too. */
export function excludeFromGit(
  mounts: Mounts,
  { top, gitFolder }: Repository,
  hidden: string[],
  scratchFolder: string,
): void {
  const inside = hidden.filter((path) => isWithin(path, top) && mounts.accessAt(path) === 'hidden');
  const list = join(gitFolder, 'info/exclude');
  if (inside.length === 0) return;
  if (!isFolder(dirname(list))) makeIfMissing(list, '');
  // An agent may have left a link there, to a file that only the runner sees.
  if (realPath(list) !== list || !statSync(list).isFile()) return;
  const patterns = inside.map((path) => `/${relative(top, path).replace(/[\\*?[ ]/g, '\\$&')}\n`);
  const text = `${readFileSync(list, 'latin1')}\n${Buffer.from(patterns.join('')).toString('latin1')}`;
  const copy = join(scratchFolder, createHash('sha256').update(text).digest('hex'));
  if (realPath(copy) === undefined) writeFileSync(copy, text, 'latin1');
  mounts.replace(list, copy);
}
