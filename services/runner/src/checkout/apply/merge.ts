import type { TreeEntry } from '../../workspace/git.ts';
import { type RawPath, toText } from '../../workspace/paths.ts';
import type { Change, History, Merge } from '../history.ts';
import { fromTop } from '../parts.ts';
import { filtersOf } from '../staging.ts';
import type { LocalPart } from './target.ts';

/**
 * Merges the run's tree into the user's. The run has a file as it was written, where the user's git may have an
 * LFS pointer or other line ends. So a file only clashes if it still differs as the user's git would store it.
 */
export async function mergeIntoUsers(
  history: History,
  parts: readonly LocalPart[],
  { base, users, runs }: { base: string; users: string; runs: string },
): Promise<Merge> {
  const merged = await history.mergeFrom(base, users, runs);
  if (merged.clashes.length === 0) return merged;
  const clashes = new Set(merged.clashes);
  const byUser = new Map((await history.changes(runs, users)).map(({ path, id }) => [path, id]));
  const differing = (await history.changes(users, runs)).filter(
    ({ path, status }) => status === 'M' && clashes.has(path),
  );
  const alike = (await asStored(history, parts, differing)).filter(
    ([path, { id }]) => byUser.get(path) === id,
  );
  return alike.length === 0 ? merged : history.mergeFrom(base, users, await history.edit(runs, alike));
}

/**
 * A checkout has no filter but that of LFS, so a new file is in plain form where the user's git expects, say, an
 * encrypted one. Resolves to the run's tree with its new files passed through the user's filters.
 */
export async function withUsersFilters(
  history: History,
  parts: readonly LocalPart[],
  base: string,
  runs: string,
): Promise<string> {
  const moved = new Set((await history.changes(runs, base)).map(({ id }) => id));
  const added = (await history.changes(base, runs)).filter(
    ({ status, id }) => status === 'A' && !moved.has(id),
  );
  const filtered: Change[] = [];
  for (const [{ local }, files] of byPart(parts, added)) {
    for (const [path, filter] of local ? await filtersOf(local.git, [...files.keys()]) : []) {
      const file = files.get(path);
      if (file && filter !== 'lfs') filtered.push(file);
    }
  }
  return history.edit(runs, await asStored(history, parts, filtered));
}

async function asStored(
  history: History,
  parts: readonly LocalPart[],
  changes: Change[],
): Promise<[RawPath, TreeEntry][]> {
  const env = { GIT_OBJECT_DIRECTORY: `${history.folder}/objects` };
  const entries: [RawPath, TreeEntry][] = [];
  for (const [{ local }, files] of byPart(parts, changes)) {
    for (const [inPart, { path, mode, id }] of files) {
      if (!local || !mode.startsWith('100')) continue;
      const input = await history.git.run(['cat-file', 'blob', id]);
      const args = ['hash-object', '-w', '--stdin', `--path=${toText(inPart)}`];
      entries.push([
        path,
        { mode, id: await local.git.text(args, { input, env, config: { 'core.safecrlf': 'false' } }) },
      ]);
    }
  }
  return entries;
}

/** Each part's changes, by their paths within it. */
function byPart(parts: readonly LocalPart[], changes: Change[]): Map<LocalPart, Map<RawPath, Change>> {
  const grouped = new Map(parts.map((part) => [part, new Map<RawPath, Change>()]));
  const innermostFirst = parts.map((part) => ({ part, start: fromTop(part, '') })).reverse();
  for (const change of changes) {
    const found = innermostFirst.find(({ start }) => change.path.startsWith(start));
    if (found) grouped.get(found.part)?.set(change.path.slice(found.start.length), change);
  }
  return grouped;
}
