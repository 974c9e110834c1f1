import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { z } from 'zod';
import { childOf, onDisk, type RawPath, shown, toRaw, toText } from '../../paths.ts';
import { look, namesIn, type Scan, unlessOutOfReach } from '../../snapshot/scan.ts';

/** A repository of the user's at one moment, as far as the file system tells it without running git. */
export const repository = z.object({
  /** Of its working tree. */
  top: z.string(),
  gitFolder: z.string(),
  /** Another than `gitFolder` in a linked worktree. */
  commonFolder: z.string(),
  /** Its small files, by their paths in a private git directory. */
  texts: z.record(z.string(), z.string()),
  /** Its large files, likewise. Git replaces them and never edits them, so a stamp tells one from the next. */
  files: z.record(z.string(), z.object({ source: z.string(), stamp: z.string() })),
  /** Digests of its config and hooks, by their full paths. They decide what runs when its user next calls git. */
  settings: z.record(z.string(), z.string()),
});
export type Repository = z.infer<typeof repository>;

/** Each is there while an operation is under way. */
export const OPERATION_HEADS = ['MERGE_HEAD', 'CHERRY_PICK_HEAD', 'REVERT_HEAD', 'REBASE_HEAD'];
const INDEX_FILE = /^(index|sharedindex\.[0-9a-f]+)$/;
const STORAGE_FORMAT = /^\s*(objectformat|refstorage)\s*=\s*\w+/gim;

/** The repository that a workspace lies in, and those that lie in it. */
export function repositoriesOf(root: string, { ignored, watched }: Scan): Repository[] {
  const nested = [...ignored.keys(), ...watched.keys()]
    .filter((path) => path.endsWith('/.git'))
    .flatMap((path) => toText(dirname(path)) ?? [])
    .map((folder) => repositoryAt(join(root, folder)));
  return [repositoryAround(root), ...nested].filter((found) => found !== undefined);
}

function repositoryAround(folder: string): Repository | undefined {
  return repositoryAt(folder) ?? (folder === dirname(folder) ? undefined : repositoryAround(dirname(folder)));
}

export function repositoryAt(top: string): Repository | undefined {
  if (!look(top, '.git')) return undefined;
  // In a linked worktree or a submodule, `.git` is a file that names the real directory.
  const gitFolder = follow(top, /^gitdir: (.*)/.exec(textOf(top, '.git') ?? '')?.[1] ?? '.git');
  if (gitFolder === undefined || !look(gitFolder, 'HEAD')) return undefined;
  const commonFolder = follow(gitFolder, textOf(gitFolder, 'commondir')?.trim() ?? '.');
  if (commonFolder === undefined) return undefined;

  const settings = {
    ...digestsOf(commonFolder, ['config', ...below(commonFolder, 'hooks')]),
    ...digestsOf(gitFolder, ['config.worktree']),
  };
  const found: Repository = { top, gitFolder, commonFolder, texts: {}, files: {}, settings };
  const common = commonFolder === gitFolder ? '' : 'common';
  if (common) found.texts.commondir = common;
  found.texts[childOf(common, 'config')] = privateConfig(textOf(commonFolder, 'config') ?? '');
  note(found, gitFolder, '', {
    texts: ['HEAD', ...OPERATION_HEADS],
    files: [...(namesIn(gitFolder, '') ?? []).filter(isIndexFile), ...below(gitFolder, 'reftable')],
  });
  note(found, commonFolder, common, {
    texts: [
      ...below(commonFolder, 'refs/heads'),
      ...below(commonFolder, 'refs/tags'),
      'refs/stash',
      'logs/refs/stash',
    ],
    files: ['packed-refs', 'shallow', ...below(commonFolder, 'reftable')],
  });
  return found;
}

export function isIndexFile(name: string): boolean {
  return INDEX_FILE.test(name);
}

/** Where a path of the repository lies in the workspace, if it does. */
export function inWorkspace(root: string, { top }: Repository, path: RawPath): RawPath | undefined {
  return rebased(path, top, root);
}

export function inRepository(root: string, { top }: Repository, path: RawPath): RawPath | undefined {
  return rebased(path, root, top);
}

function rebased(path: RawPath, from: string, to: string): RawPath | undefined {
  const [whole, start] = [toRaw(join(from, '/')) + path, toRaw(join(to, '/'))];
  return whole.startsWith(start) ? whole.slice(start.length) : undefined;
}

function note(
  { texts, files }: Repository,
  folder: string,
  place: string,
  names: { texts: RawPath[]; files: RawPath[] },
): void {
  for (const name of names.texts) {
    const text = textOf(folder, name);
    if (text !== undefined) texts[childOf(place, name)] = text;
  }
  for (const name of names.files) {
    const source = join(folder, name);
    const stats = unlessOutOfReach(() => statSync(source, { throwIfNoEntry: false }));
    // Not the change time, which a new link to the file moves.
    if (stats?.isFile())
      files[childOf(place, name)] = { source, stamp: `${stats.ino}-${stats.size}-${stats.mtimeMs}` };
  }
}

function digestsOf(folder: string, names: RawPath[]): Repository['settings'] {
  const digests = names.flatMap((name) => {
    const text = textOf(folder, name);
    return text === undefined
      ? []
      : [[join(folder, shown(name)), createHash('sha256').update(text).digest('hex')]];
  });
  return Object.fromEntries(digests);
}

/** Only how things are stored is taken over. The rest of a config can name programs for git to run. */
function privateConfig(config: string): string {
  const formats = config.match(STORAGE_FORMAT) ?? [];
  return ['[core]', 'repositoryformatversion = 1', '[extensions]', ...formats, ''].join('\n');
}

function below(root: string, folder: RawPath): RawPath[] {
  const listing = { encoding: 'latin1', withFileTypes: true } as const;
  return (unlessOutOfReach(() => readdirSync(onDisk(root, folder), listing)) ?? []).flatMap((child) => {
    const path = childOf(folder, child.name);
    if (child.isDirectory()) return below(root, path);
    return path.endsWith('.lock') ? [] : path;
  });
}

function follow(folder: string, way: string): string | undefined {
  return unlessOutOfReach(() => realpathSync.native(resolve(folder, way)));
}

/** Reading a pipe would never end. */
function textOf(folder: string, name: RawPath): string | undefined {
  const path = onDisk(folder, name);
  return unlessOutOfReach(() =>
    statSync(path, { throwIfNoEntry: false })?.isFile() ? readFileSync(path, 'utf8') : undefined,
  );
}
