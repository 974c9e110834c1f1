import { copyFile, lstat, mkdir, readlink, rm, rmdir, symlink } from 'node:fs/promises';
import { posix } from 'node:path';
import { BINARY_PATCH } from '../../workspace/diff-summary.ts';
import { unusable } from '../../workspace/failure.ts';
import type { Git } from '../../workspace/git.ts';
import { ancestorsOf, onDisk, type RawPath, toText } from '../../workspace/paths.ts';
import { look, looksUntouched, type Sighting } from '../../workspace/snapshot/scan.ts';
import { type Change, conflict, type History } from '../history.ts';
import { foldersOf, fromTop, submodulesOf } from '../parts.ts';
import { readFolder, type UserPart } from '../user-folder.ts';
import { mergeIntoUsers } from './merge.ts';
import { type LocalPart, lacksSubmodule, type Target } from './target.ts';

/** Flat trees. */
export interface RunTrees {
  committed: string;
  /** With the uncommitted work that the run started from. */
  base: string;
  changed: string;
  touched: readonly RawPath[];
}

interface FolderPlan extends RunTrees {
  /** Of the run's commit. */
  parts: LocalPart[];
  force?: boolean;
}

const APPLY = ['apply', '--index', '--whitespace=nowarn'];
const OR_BRANCH = 'or take the changes with --branch NAME';

/** Resolves to the files that it wrote or removed. The user's index stays as it is. */
export async function writeToFolder(git: Git, { top, history }: Target, run: FolderPlan): Promise<Change[]> {
  if (top.isBare) throw unusable(`${top.top} is a bare repository, and has no files. Use --branch NAME.`);
  const takesNew = concerns(run.touched);
  const { tree, parts } = await readFolder(git, history, top, { committed: run.committed, takesNew });
  const merged = await mergeIntoUsers(history, run.parts, { base: run.base, users: tree, runs: run.changed });
  if (merged.clashes.length > 0) {
    throw conflict(
      merged.clashes,
      (files) =>
        `The run's changes clash with yours in ${files}. Undo what you have changed there since the run started. Or commit your work, take the changes with --branch NAME, and merge that.`,
    );
  }
  const changes = await history.changes(tree, merged.tree);
  for (const part of run.parts) {
    const isChanged = !part.local && changes.some(({ path }) => path.startsWith(fromTop(part, '')));
    if (isChanged) throw lacksSubmodule(part.path);
  }
  if (!run.force) await refuseUndoing(history, run, changes);
  const unseen = changes.filter(({ path, status }) => status === 'D' && !look(top.top, path));
  if (unseen.length > 0) {
    throw conflict(
      unseen.map(({ path }) => path),
      (files) =>
        `The run deleted ${files}, outside your sparse checkout. Widen it with \`git sparse-checkout add\`, ${OR_BRANCH}.`,
    );
  }
  const patches = await patchesOf(history, parts, tree, merged.tree);
  const paths = changes.map(({ path }) => path);
  await orRestore(top.top, paths, `${history.folder}/backup`, async () => {
    for (const [part, input] of patches) await apply(part, input);
  });
  return changes;
}

/** An agent that tidies up with `git stash` or `git reset` undoes work of which the user's git has no copy. */
async function refuseUndoing(
  history: History,
  { committed, base, changed }: RunTrees,
  changes: Change[],
): Promise<void> {
  const undone = new Set(
    (await history.changes(committed, base)).filter(({ status }) => status !== 'D').map(({ path }) => path),
  );
  for (const { path } of await history.changes(committed, changed)) undone.delete(path);
  const lost = changes.map(({ path }) => path).filter((path) => undone.has(path));
  if (lost.length === 0) return;
  throw conflict(
    lost,
    (files) =>
      `The run undoes your uncommitted work in ${files}. Pass --force if that is meant, ${OR_BRANCH}, which keeps that work in a commit.`,
  );
}

/** Only an untracked file that is in the way of the patch needs to be read. */
function concerns(touched: readonly RawPath[]): (path: RawPath) => boolean {
  const [files, folders] = [new Set(touched), new Set(touched.flatMap(ancestorsOf))];
  return (entry) => {
    const path = entry.replace(/\/$/, '');
    return folders.has(path) || [...ancestorsOf(path), path].some((one) => files.has(one));
  };
}

/** One for each repository, since each has its own rules for line ends and filters. */
async function patchesOf(
  history: History,
  parts: UserPart[],
  from: string,
  to: string,
): Promise<Map<UserPart, Buffer>> {
  const sides = [await foldersOf(history, from, parts), await foldersOf(history, to, parts)];
  const empty = await history.git.text(['mktree']);
  const patches = new Map<UserPart, Buffer>();
  for (const part of parts) {
    const others = submodulesOf(part, parts).map(([path]) => `:(exclude,literal)${toText(path)}/`);
    const trees = sides.map((folders) => folders.get(part) ?? empty);
    const patch = await history.git.run([...BINARY_PATCH, ...trees, '--', ...others]);
    if (patch.length > 0) patches.set(part, patch);
  }
  return patches;
}

async function apply({ git, folder }: UserPart, input: Buffer): Promise<void> {
  const { exitCode, stderr } = await git.attempt(APPLY, { input });
  if (exitCode !== 0)
    throw unusable(
      `git could not write the changes in ${folder}. If a file that it ignores or skips is in the way, move that aside, ${OR_BRANCH}. git said: ${stderr}`,
    );
}

/** Git removes the old files before it writes the new ones, and stops where a write fails. */
async function orRestore(
  root: string,
  paths: RawPath[],
  backup: string,
  write: () => Promise<void>,
): Promise<void> {
  const present = new Map(paths.map((path) => [path, fileIn(root, path)]));
  const newFolders = [...new Set(paths.flatMap(ancestorsOf))].filter(
    (path) => look(root, path)?.kind !== 'folder',
  );
  for (const [path, seen] of present) if (seen) await copyEntry(root, backup, path);
  try {
    await write();
  } catch (error) {
    for (const [path, before] of present) {
      const now = fileIn(root, path);
      if (now && !(before && looksUntouched(before, now))) await rm(onDisk(root, path));
    }
    for (const path of newFolders.sort().reverse()) await rmdir(onDisk(root, path)).catch(() => {});
    for (const [path, seen] of present) if (seen && !look(root, path)) await copyEntry(backup, root, path);
    throw error;
  }
}

/** A file or a link, with no link on the way to it. */
function fileIn(root: string, path: RawPath): Sighting | undefined {
  const seen = look(root, path);
  const isReached = ancestorsOf(path).every((above) => look(root, above)?.kind === 'folder');
  return isReached && (seen?.kind === 'file' || seen?.kind === 'link') ? seen : undefined;
}

async function copyEntry(fromRoot: string, toRoot: string, path: RawPath): Promise<void> {
  const [from, to] = [onDisk(fromRoot, path), onDisk(toRoot, path)];
  await mkdir(onDisk(toRoot, posix.dirname(path)), { recursive: true });
  if ((await lstat(from)).isSymbolicLink()) await symlink(await readlink(from, 'buffer'), to);
  else await copyFile(from, to);
}
