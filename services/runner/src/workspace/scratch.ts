import { randomBytes } from 'node:crypto';
import { chmod, mkdtemp, readdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { errorCode } from './failure.ts';
import { onDisk, toRaw } from './paths.ts';

/** In a container every life of the runner has the same process id, so the id alone does not name it. */
const LIFE = randomBytes(4).toString('hex');
const SCRATCH_NAME = /^scratch\.(\d+)\.(\w+)\.\w+$/;

/** A path that belongs to this process, and counts as abandoned once it has ended. */
export function newScratchPath(parent: string): string {
  return join(parent, `scratch.${process.pid}.${LIFE}.${randomBytes(6).toString('hex')}`);
}

export function isScratch(name: string): boolean {
  return SCRATCH_NAME.test(name);
}

/** What ended processes left in a folder, and nothing that a live one uses. */
export async function abandonedScratch(parent: string): Promise<string[]> {
  return (await readdir(parent)).flatMap((name) => {
    const [, pid, life] = SCRATCH_NAME.exec(name) ?? [];
    if (pid === undefined || life === LIFE) return [];
    return Number(pid) === process.pid || !isAlive(Number(pid)) ? join(parent, name) : [];
  });
}

export async function sweepScratch(parent: string): Promise<void> {
  for (const path of await abandonedScratch(parent)) await removeFolder(path);
}

/** A new, empty folder, which is gone once `use` has settled. */
export async function withScratchFolder<T>(
  use: (folder: string) => Promise<T>,
  parent = tmpdir(),
): Promise<T> {
  const folder = await mkdtemp(join(parent, 'synod-'));
  try {
    return await use(folder);
  } finally {
    await removeFolder(folder);
  }
}

/** Also removes read-only folders, such as those of Go's module cache. */
export async function removeFolder(folder: string): Promise<void> {
  const remove = (): Promise<void> => rm(folder, { recursive: true, force: true, maxRetries: 3 });
  await remove().catch(async () => {
    await unlock(toRaw(folder));
    await remove();
  });
}

async function unlock(folder: string): Promise<void> {
  await chmod(onDisk('', folder), 0o700);
  for (const child of await readdir(onDisk('', folder), { encoding: 'latin1', withFileTypes: true })) {
    if (child.isDirectory()) await unlock(`${folder}/${child.name}`);
  }
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === 'EPERM';
  }
}
