import { join } from 'node:path';
import { limits } from '@synod/contracts';
import { asFields, fields, Git } from '../workspace/git.ts';
import { ancestorsOf, type RawPath, toText } from '../workspace/paths.ts';
import { IgnoreRules } from '../workspace/snapshot/ignored.ts';
import { look } from '../workspace/snapshot/scan.ts';
import { tooLarge } from './too-large.ts';

/** One repository's files, with a git whose index is Synod's own. */
export interface WorkingCopy {
  folder: string;
  git: Git;
  objectFormat: string;
}

export interface StagingPlan {
  /** Whether to take a file that the index lacks. A nested repository is asked about first, with a final slash. */
  takesNew(path: RawPath): boolean;
  /** Refuses a new file that no patch could hold, before it is read. */
  isBounded?: boolean;
}

interface Staged {
  tree: string;
  /** A folder is one entry, with a final slash. */
  ignored: RawPath[];
  /** New, and not taken. */
  passedOver: RawPath[];
}

const STATUS = ['status', '--porcelain', '-z', '--no-renames', '--ignore-submodules=all'];
const EVERY_FILE = ['--untracked-files=all', '--ignored=matching'];

/** As `git add --all` and `git write-tree`, but the files of a nested repository are taken like any others. */
export async function stage(copy: WorkingCopy, { takesNew, isBounded }: StagingPlan): Promise<Staged> {
  const { folder, git, objectFormat } = copy;
  const anyId = '1'.repeat(objectFormat === 'sha256' ? 64 : 40);
  const ignoredInNested = new Set<RawPath>();
  for (;;) {
    const found = await statusOf(git);
    const [hidden, visible] = partition(
      found.untracked,
      (path) => coveringEntry(ignoredInNested, path) !== undefined,
    );
    const [untracked, passedOver] = partition(visible, takesNew);
    const [nested, added] = partition(untracked, (path) => path.endsWith('/'));
    for (const path of nested) for (const entry of await ignoredIn(copy, path)) ignoredInNested.add(entry);
    const kinds = new Map(found.modified.map((path) => [path, look(folder, path)?.kind]));
    const [modified, replaced] = partition(found.modified, (path) => /file|link/.test(kinds.get(path) ?? ''));
    const edits = [
      ...[...found.deleted, ...replaced].map((path) => `0 ${anyId}\t${path}`),
      // Git looks inside a nested repository once the index has an entry there. The next round finds it deleted.
      ...nested.map((path) => `100644 ${anyId}\t${path}.synod`),
    ];
    if (edits.length > 0) await git.run(['update-index', '-z', '--index-info'], { input: asFields(edits) });
    if (isBounded) await refuseLarge(copy, added);
    passedOver.push(...(await add(git, [...modified, ...added])));
    const hidesMore =
      nested.length > 0 || [...found.deleted, ...replaced].some((path) => isFolder(folder, path));
    if (hidesMore) continue;
    const ignored = [
      ...found.ignored,
      ...hidden.flatMap((path) => coveringEntry(ignoredInNested, path) ?? []),
    ];
    return { tree: await git.text(['write-tree', '--missing-ok']), ignored, passedOver };
  }
}

/** By a nested repository's own rules, of which the outer one's git reads only the `.gitignore` files. */
async function ignoredIn({ folder, git }: WorkingCopy, nested: RawPath): Promise<RawPath[]> {
  const name = toText(nested.slice(0, -1));
  if (name === undefined) return [];
  const rules = new IgnoreRules(new Git(git.environment), join(folder, name, '.git'));
  return (await rules.ignoredIn(join(folder, name))).flatMap((path) => [nested + path, `${nested}${path}/`]);
}

/** The paths among these that have a `filter` attribute, with its value. */
export async function filtersOf(
  git: Git,
  paths: RawPath[],
  ...options: string[]
): Promise<Map<RawPath, string>> {
  if (paths.length === 0) return new Map();
  const rows = fields(
    await git.run(['check-attr', ...options, '-z', '--stdin', 'filter'], { input: asFields(paths) }),
  );
  const values = paths.map((path, index): [RawPath, string] => [path, rows[index * 3 + 2] ?? 'unset']);
  return new Map(values.filter(([, value]) => value !== 'unspecified' && value !== 'unset'));
}

/** The entry that is the path, or a folder above it. */
export function coveringEntry(entries: ReadonlySet<RawPath>, path: RawPath): RawPath | undefined {
  return [...ancestorsOf(path).map((folder) => `${folder}/`), path].find((entry) => entries.has(entry));
}

async function statusOf(
  git: Git,
): Promise<Record<'untracked' | 'ignored' | 'deleted' | 'modified', RawPath[]>> {
  const rows = fields(await git.run([...STATUS, ...EVERY_FILE], { env: { GIT_OPTIONAL_LOCKS: '1' } }));
  const paths = (state: RegExp): RawPath[] =>
    rows.filter((row) => state.test(row)).map((row) => row.slice(3));
  return {
    untracked: paths(/^\?/),
    ignored: paths(/^!/),
    deleted: paths(/^[^UD]D/),
    // Whatever side of a merge lacks a file, the folder tells whether it is there.
    modified: paths(/^(.[MTAU]|[UD]D)/),
  };
}

/** Resolves to the paths that git will not hold, such as `.GIT`. */
async function add(git: Git, paths: RawPath[]): Promise<RawPath[]> {
  if (paths.length === 0) return [];
  await git.run(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], {
    input: asFields(paths),
  });
  return paths.filter((path) => /(^|\/)(\.git|git~1)[. ]*([/\\:]|$)/i.test(path));
}

async function refuseLarge({ folder, git }: WorkingCopy, paths: RawPath[]): Promise<void> {
  const sizes = paths.map((path): [RawPath, number] => [path, look(folder, path)?.size ?? 0]);
  const large = new Map(sizes.filter(([, bytes]) => bytes > limits.artifact_bytes.max));
  for (const [path, filter] of await filtersOf(git, [...large.keys()]))
    if (filter === 'lfs') large.delete(path);
  if (large.size > 0) throw tooLarge([...large]);
}

function isFolder(root: string, path: RawPath): boolean {
  return look(root, path)?.kind === 'folder';
}

function partition<T>(items: T[], test: (item: T) => boolean): [T[], T[]] {
  const sides: [T[], T[]] = [[], []];
  for (const item of items) sides[test(item) ? 0 : 1].push(item);
  return sides;
}
