import { mkdir, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import { entriesIn } from '../../git.ts';
import { onDisk, type RawPath } from '../../paths.ts';
import type { FrozenGit } from './frozen.ts';

/** What an index holds for each path: a line `mode id stage flags`, or several during a merge. */
export type Index = Map<RawPath, string>;

/** A side is absent where the index did not hold the path. */
export const indexChange = z.object({
  path: z.string(),
  before: z.string().optional(),
  after: z.string().optional(),
});
export type IndexChange = z.infer<typeof indexChange>;

const ASSUME_UNCHANGED = 0x8000;
const INTENT_TO_ADD = 1 << 29;
const SKIP_WORKTREE = 1 << 30;
const SUBMODULE = '160000';
/** Only `--debug` tells a path that is to be added from an empty file. */
const LISTED_ENTRY = /(\d+ \w+ \d)\t([^\0]*)\0[^\0]*?flags: (\w+)\n/g;

interface Stage {
  path: RawPath;
  mode: string;
  id: string;
  stage: string;
  flags: number;
}

export async function readIndex(git: FrozenGit): Promise<Index> {
  const index: Index = new Map();
  const listing = await git.run(['ls-files', '-z', '--stage', '--debug']);
  for (const [, entry, path = '', bits = ''] of listing.toString('latin1').matchAll(LISTED_ENTRY)) {
    const line = `${entry} ${Number.parseInt(bits, 16) & (ASSUME_UNCHANGED | INTENT_TO_ADD | SKIP_WORKTREE)}`;
    index.set(path, index.has(path) ? `${index.get(path)}\n${line}` : line);
  }
  return index;
}

/** What the index would hold if nothing were staged. */
export async function readCommitted(git: FrozenGit): Promise<Index> {
  const [head] = await git.ask(['rev-parse', '--quiet', '--verify', 'HEAD']);
  const files = head ? entriesIn(await git.run(['ls-tree', '-r', '-z', head])) : [];
  return new Map([...files].map(([path, { mode, id }]) => [path, `${mode} ${id} 0 0`]));
}

export function compareIndexes(before: Index, after: Index): IndexChange[] {
  return [...new Set([...before.keys(), ...after.keys()])]
    .filter((path) => before.get(path) !== after.get(path))
    .map((path) => ({ path, before: before.get(path), after: after.get(path) }));
}

/** The paths whose earlier content the repository has pruned. An index that named it would be corrupt. */
export async function prunedPaths(git: FrozenGit, changes: IndexChange[]): Promise<Set<RawPath>> {
  // A partial clone never fetched what its sparse checkout skips.
  const needed = earlierStages(changes).filter(
    ({ mode, flags }) => mode !== SUBMODULE && !(flags & (INTENT_TO_ADD | SKIP_WORKTREE)),
  );
  if (needed.length === 0) return new Set();
  const answers = await git.run(['cat-file', '--batch-check'], needed.map(({ id }) => `${id}\n`).join(''));
  const lines = answers.toString().split('\n');
  return new Set(needed.filter((_, at) => lines[at]?.endsWith(' missing')).map(({ path }) => path));
}

/** Puts each path back as it was before, in the frozen index. */
export async function undoInIndex(git: FrozenGit, changes: IndexChange[]): Promise<void> {
  const stages = earlierStages(changes);
  const having = (flag: number): Stage[] => stages.filter(({ flags }) => flags & flag);
  // Mode 0 removes every stage of a path, and takes any id of the right length.
  const removals = changes.map(
    ({ path, before, after }) => `0 ${(after ?? before)?.split(' ')[1]}\t${path}\0`,
  );
  const additions = stages
    .filter(({ flags }) => !(flags & INTENT_TO_ADD))
    .map(({ mode, id, stage, path }) => `${mode} ${id} ${stage}\t${path}\0`);
  await git.run(['update-index', '-z', '--index-info'], [...removals, ...additions].join(''));
  await intendToAdd(git, having(INTENT_TO_ADD));
  for (const [option, marked] of [
    ['--assume-unchanged', having(ASSUME_UNCHANGED)],
    ['--skip-worktree', having(SKIP_WORKTREE)],
  ] as const) {
    if (marked.length > 0) await git.run(['update-index', '-z', option, '--stdin'], pathList(marked));
  }
}

/** Only `git add` makes such an entry, and only of a file that it can see. So it is shown stand-ins. */
async function intendToAdd(git: FrozenGit, stages: Stage[]): Promise<void> {
  if (stages.length === 0) return;
  const tree = join(git.folder, 'stand-ins');
  for (const { path, mode } of stages) {
    await mkdir(onDisk(tree, dirname(path)), { recursive: true });
    if (mode === '120000') await symlink('.', onDisk(tree, path));
    else await writeFile(onDisk(tree, path), '', { mode: mode === '100755' ? 0o700 : 0o600 });
  }
  const add = ['add', '--intent-to-add', '--force', '--pathspec-from-file=-', '--pathspec-file-nul'];
  await git.run(add, pathList(stages), tree);
}

function earlierStages(changes: IndexChange[]): Stage[] {
  return changes.flatMap(({ path, before }) =>
    (before?.split('\n') ?? []).map((line) => {
      const [mode = '', id = '', stage = '', flags] = line.split(' ');
      return { path, mode, id, stage, flags: Number(flags) };
    }),
  );
}

function pathList(stages: Stage[]): string {
  return stages.map(({ path }) => `${path}\0`).join('');
}
