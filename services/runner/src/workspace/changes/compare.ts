import { setImmediate } from 'node:timers/promises';
import { z } from 'zod';
import { ancestorsOf, childOf, type RawPath } from '../paths.ts';
import { isGitFolder, look, looksUntouched, namesIn, pauseIsDue } from '../snapshot/scan.ts';
import type { Entry, Snapshot } from '../snapshot/store.ts';

const state = z.object({
  kind: z.enum(['file', 'link', 'folder', 'special']),
  mode: z.number(),
  size: z.number(),
  blob: z.string().optional(),
});
export type State = z.infer<typeof state>;

/** What a path was and what it became. A side is absent where nothing was there. */
export const change = z.object({ path: z.string(), before: state.optional(), after: state.optional() });
export type Change = z.infer<typeof change>;

interface Comparison {
  /** Sorted, so a folder comes before what is in it. */
  changes: Change[];
  /** Changed, but with content that was not kept. */
  unkept: RawPath[];
}

/** Bounds the time that a folder such as `node_modules` adds to every task. */
const MAX_SEARCHED_PER_FOLDER = 100_000;

export function sameState(one: State | undefined, other: State | undefined): boolean {
  if (one === undefined || other === undefined) return one === other;
  return (
    one.kind === other.kind && one.blob === other.blob && (one.kind === 'link' || one.mode === other.mode)
  );
}

/** Folders are restored too, but only files and links are reported. */
export function concernsFile({ before, after }: Change): boolean {
  return before?.blob !== undefined || after?.blob !== undefined;
}

export function compare(before: Snapshot, after: Snapshot): Comparison {
  const changes: Change[] = [];
  const unkept: RawPath[] = [];
  const added = [...after.watched.keys()].filter((path) => !before.watched.has(path));
  for (const path of [...before.watched.keys(), ...added]) {
    const [was, is] = [before.watched.get(path), after.watched.get(path)];
    if (was === is) continue;
    if (lacksContent(was) || lacksContent(is)) {
      if (!was || !is || !looksUntouched(was, is)) unkept.push(path);
    } else if (!sameState(was, is) && !(is === undefined && isHidden(path, after))) {
      changes.push({ path, before: was && state.parse(was), after: is && state.parse(is) });
    }
  }
  return { changes: changes.sort((one, other) => (one.path < other.path ? -1 : 1)), unkept };
}

/**
 * Sets apart the files that were written after a moment. A deletion has no time, so it counts as earlier
 * unless a later file stands where its folder was. Undoing it overwrites nothing.
 */
export function splitAt(
  untilMs: number | undefined,
  all: Change[],
  { watched }: Snapshot,
): { changes: Change[]; later: RawPath[] } {
  if (untilMs === undefined) return { changes: all, later: [] };
  const isLater = (path: RawPath): boolean => {
    const entry = watched.get(path);
    return entry !== undefined && entry.kind !== 'folder' && entry.ctimeMs > untilMs;
  };
  return {
    changes: all.filter(({ path }) => ![...ancestorsOf(path), path].some(isLater)),
    later: all.map(({ path }) => path).filter(isLater),
  };
}

/** The ignored paths that appeared, went or changed. A folder's ends in a slash. */
export async function changedIgnored(root: string, before: Snapshot, after: Snapshot): Promise<RawPath[]> {
  const changed: RawPath[] = [];
  for (const [path, seen] of new Map([...before.ignored, ...after.ignored])) {
    const [was, is] = [before.ignored.get(path), after.ignored.get(path)];
    // Git writes to its directory even when it is only asked to show something.
    if (was && is && isGitFolder(path.slice(path.lastIndexOf('/') + 1))) continue;
    const isFolder = seen.kind === 'folder';
    const touched = !was || !is || !looksUntouched(was, is);
    if (touched || (isFolder && (await holdsChangeSince(root, path, before.endedAtMs)))) {
      changed.push(isFolder ? `${path}/` : path);
    }
  }
  return changed;
}

/** Needs no earlier listing: a deletion shows in the time of the folder that held the file. */
async function holdsChangeSince(root: string, top: RawPath, sinceMs: number): Promise<boolean> {
  const folders = [top];
  let searched = 0;
  for (const folder of folders) {
    for (const name of namesIn(root, folder) ?? []) {
      if (pauseIsDue()) await setImmediate();
      const seen = look(root, childOf(folder, name));
      if (seen && seen.ctimeMs >= sinceMs) return true;
      if (seen?.kind === 'folder') folders.push(childOf(folder, name));
      if (++searched >= MAX_SEARCHED_PER_FOLDER) return false;
    }
  }
  return false;
}

function lacksContent(entry: Entry | undefined): boolean {
  return entry !== undefined && entry.kind !== 'folder' && entry.blob === undefined;
}

/** What lies in a folder that can no longer be read has not been deleted. */
function isHidden(path: RawPath, snapshot: Snapshot): boolean {
  return [...ancestorsOf(path), path].some((part) => snapshot.ignored.get(part)?.kind === 'folder');
}
