import { lstatSync, readdirSync, type Stats } from 'node:fs';
import { realpath, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { limits } from '@synod/contracts';
import { errorCode, isMissing, unusable, type WorkspaceFailure } from '../failure.ts';
import { childOf, onDisk, type RawPath, toText } from '../paths.ts';
import type { IgnoreRules } from './ignored.ts';

/** A path as the file system describes it. */
export interface Sighting {
  kind: 'file' | 'link' | 'folder' | 'special';
  /** The permission bits. */
  mode: number;
  size: number;
  inode: number;
  mtimeMs: number;
  /** No program can set it, so it moves with every change, also one that keeps the size and `mtime`. */
  ctimeMs: number;
}

export interface Scan {
  watched: Map<RawPath, Sighting>;
  /** An ignored folder is one entry, and is not entered. */
  ignored: Map<RawPath, Sighting>;
}

export interface ScanOptions {
  /** Paths keep the side they had in this scan, so that an edit to `.gitignore` adds and deletes nothing. */
  earlier?: Scan;
  unwatched?: ReadonlySet<RawPath>;
  /** Swaps a watched path's sighting for an equal, older one at once, before it has cost lasting memory. */
  recall?(path: RawPath, seen: Sighting): Sighting;
  maxFiles?: number;
  signal?: AbortSignal;
}

const CALLS_BETWEEN_PAUSES = 1000;
let calls = 0;

/** Synchronous file calls are several times faster. Pausing between batches keeps heartbeats going. */
export function pauseIsDue(): boolean {
  calls += 1;
  return calls % CALLS_BETWEEN_PAUSES === 0;
}

/** Lists a workspace, nested repositories included, without following a link. */
export async function scan(root: string, rules: IgnoreRules, options: ScanOptions = {}): Promise<Scan> {
  const { earlier, unwatched, recall, signal, maxFiles = limits.workspace_files.max } = options;
  const found: Scan = { watched: new Map(), ignored: new Map() };
  const matched = new Set<RawPath>();

  async function readRules(folder: RawPath): Promise<void> {
    const name = toText(folder);
    if (name === undefined) return;
    for (const path of await rules.ignoredIn(join(root, name))) matched.add(childOf(folder, path));
  }

  async function enter(folder: RawPath, names: RawPath[], withinMatch: boolean): Promise<void> {
    if (folder === '' || names.includes('.git')) await readRules(folder);
    for (const name of names) {
      if (pauseIsDue()) await setImmediate(undefined, { signal });
      const path = childOf(folder, name);
      const seen = unwatched?.has(path) ? undefined : look(root, path);
      if (seen === undefined) continue;
      const matches = withinMatch || matched.has(path);
      const ignored =
        // A submodule's `.git` is a small file, without which its other files mean nothing to git.
        (isGitFolder(name) && (folder === '' || seen.kind !== 'file')) ||
        earlier?.ignored.has(path) ||
        (matches && !earlier?.watched.has(path));
      const children = !ignored && seen.kind === 'folder' ? namesIn(root, path) : undefined;
      const unreadable = seen.kind === 'special' || (seen.kind === 'folder' && children === undefined);
      if (ignored || unreadable) found.ignored.set(path, seen);
      else found.watched.set(path, recall?.(path, seen) ?? seen);
      if (found.watched.size > maxFiles) throw tooLarge(root, maxFiles);
      if (children !== undefined) await enter(path, children, matches);
    }
  }

  await requireWorkspace(root);
  try {
    await enter('', readdirSync(root, 'latin1'), false);
  } finally {
    await requireWorkspace(root);
  }
  return found;
}

export function isGitFolder(name: RawPath): boolean {
  return name.length === 4 && name.toLowerCase() === '.git';
}

export function look(root: string, path: RawPath): Sighting | undefined {
  const stats = unlessOutOfReach(() => lstatSync(onDisk(root, path)));
  if (stats === undefined) return undefined;
  const { mode, size, ino, mtimeMs, ctimeMs } = stats;
  return { kind: kindOf(stats), mode: mode & 0o7777, size, inode: ino, mtimeMs, ctimeMs };
}

export function namesIn(root: string, folder: RawPath): RawPath[] | undefined {
  return unlessOutOfReach(() => readdirSync(onDisk(root, folder), 'latin1'));
}

export function looksUntouched(one: Sighting, other: Sighting): boolean {
  return (
    one.ctimeMs === other.ctimeMs &&
    one.mtimeMs === other.mtimeMs &&
    one.size === other.size &&
    one.inode === other.inode &&
    one.mode === other.mode
  );
}

/** People and programs go on working in a folder while it is read, so any path may be gone or closed. */
export function unlessOutOfReach<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (isMissing(error) || OUT_OF_REACH.has(errorCode(error) ?? '')) return undefined;
    throw error;
  }
}

const OUT_OF_REACH = new Set(['EACCES', 'EPERM', 'ELOOP', 'EISDIR', 'EINVAL', 'ENAMETOOLONG']);

/** A workspace that has become a link leads somewhere that nobody allowed. */
export async function isIntact(root: string): Promise<boolean> {
  return (await realpath(root).catch(() => undefined)) === root && (await stat(root)).isDirectory();
}

async function requireWorkspace(root: string): Promise<void> {
  if (await isIntact(root)) return;
  throw unusable(
    `The workspace ${root} vanished: it was deleted, moved or replaced. Put it back, then start the work again.`,
  );
}

function tooLarge(root: string, maxFiles: number): WorkspaceFailure {
  return unusable(
    `The workspace ${root} passes the limit workspace_files of ${maxFiles}. Work in a subfolder, or name generated folders in a .gitignore.`,
    { limit: 'workspace_files', max: maxFiles },
  );
}

function kindOf(stats: Stats): Sighting['kind'] {
  if (stats.isFile()) return 'file';
  if (stats.isDirectory()) return 'folder';
  return stats.isSymbolicLink() ? 'link' : 'special';
}
