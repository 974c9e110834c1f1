import { randomUUID } from 'node:crypto';
import { chmod, mkdir, rename, rm, rmdir, symlink, unlink, writeFile } from 'node:fs/promises';
import { errorCode } from '../failure.ts';
import { ancestorsOf, childOf, onDisk, type RawPath } from '../paths.ts';
import type { State } from './compare.ts';
import { type ChangeRecord, readOriginals } from './records.ts';
import type { Undo } from './revert-plan.ts';

/** Carries out a plan that has no conflicts. */
export async function revertFiles(record: ChangeRecord, undos: Undo[]): Promise<void> {
  const root = record.workspace;
  const folders = undos.flatMap(({ path, before }) => (before?.kind === 'folder' ? { path, ...before } : []));
  for (const { path, now } of undos) {
    if (now?.kind === 'folder') await chmod(onDisk(root, path), now.mode | 0o700);
  }
  for (const undo of undos.toReversed()) await clear(root, undo);
  for (const { path } of folders) await mkdir(onDisk(root, path), { recursive: true });
  const wanted = new Set(undos.map(({ path }) => path));
  for await (const [{ path, before }, content] of readOriginals(record)) {
    if (before && wanted.has(path)) await restore(root, path, before, content);
  }
  // Last and innermost first, as a folder's own mode may forbid writing in it.
  for (const { path, mode } of folders.toReversed()) await chmod(onDisk(root, path), mode);
}

/** Removes what the task made, unless a rename will replace it. */
async function clear(root: string, { path, before, now }: Undo): Promise<void> {
  if (now === undefined) return;
  if (now.kind !== 'folder') {
    if (before?.blob === undefined) await unlink(onDisk(root, path));
  } else if (before?.kind !== 'folder') {
    await rmdir(onDisk(root, path)).catch((error) => {
      // A new folder stays while it holds ignored files, or files that came later.
      if (errorCode(error) !== 'ENOTEMPTY') throw error;
    });
  }
}

/** Writes beside the path and renames, so nothing is written through a link, soft or hard. */
async function restore(root: string, path: RawPath, state: State, content: Buffer): Promise<void> {
  const folder = ancestorsOf(path).at(-1) ?? '';
  const partial = onDisk(root, childOf(folder, `.synod-${randomUUID()}`));
  await mkdir(onDisk(root, folder), { recursive: true });
  try {
    if (state.kind === 'link') {
      await symlink(content, partial);
    } else {
      await writeFile(partial, content, { flag: 'wx', mode: 0o600 });
      await chmod(partial, state.mode);
    }
    await rename(partial, onDisk(root, path));
  } catch (error) {
    await rm(partial, { force: true });
    throw error;
  }
}
