import type { Git } from '../../workspace/git.ts';
import { type RawPath, toRaw, toText } from '../../workspace/paths.ts';
import type { Change, History, Merge } from '../history.ts';
import { filtersOf } from '../staging.ts';

interface UserRepository {
  path: string;
  git: Git;
}

/**
 * Merges the run's tree into the user's. The run has an LFS file's content where the user's git has its pointer,
 * so such a file only clashes if it still differs after the user's filter.
 */
export async function mergeIntoUsers(
  history: History,
  repositories: readonly UserRepository[],
  { base, users, runs }: { base: string; users: string; runs: string },
): Promise<Merge> {
  const merged = await history.mergeFrom(base, users, runs);
  if (merged.clashes.length === 0) return merged;
  const byUser = new Map((await history.changes(runs, users)).map((change) => [change.path, change]));
  const byRun = new Map((await history.changes(users, runs)).map((change) => [change.path, change]));
  const alike: Change[] = [];
  for (const { path, git } of repositories) {
    const start = path === '' ? '' : `${toRaw(path)}/`;
    const own = merged.clashes.filter((clash) => clash.startsWith(start) && byRun.get(clash)?.status === 'M');
    const inside = (clash: RawPath): RawPath => clash.slice(start.length);
    for (const file of (await filtersOf(git, own.map(inside))).keys()) {
      const input = await history.git.run(['cat-file', 'blob', byRun.get(start + file)?.id ?? '']);
      const cleaned = await git.find(['hash-object', '--stdin', `--path=${toText(file)}`], { input });
      const entry = byUser.get(start + file);
      if (entry && entry.id === cleaned) alike.push(entry);
    }
  }
  if (alike.length === 0) return merged;
  return history.mergeFrom(
    base,
    users,
    await history.edit(
      runs,
      alike.map((entry) => [entry.path, entry]),
    ),
  );
}
