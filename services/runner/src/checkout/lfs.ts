import { randomUUID } from 'node:crypto';
import { mkdir, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { limits } from '@synod/contracts';
import { findProgram } from '../process/index.ts';
import { MissingCode, unusable } from '../workspace/failure.ts';
import type { Git, TreeEntry } from '../workspace/git.ts';
import { quoted, type RawPath } from '../workspace/paths.ts';
import { look } from '../workspace/snapshot/scan.ts';
import type { History } from './history.ts';
import type { Mirror } from './mirror.ts';
import type { MirroredPart } from './mirrors.ts';
import { foldersOf, ownTree } from './parts.ts';
import { filtersOf, type WorkingCopy } from './staging.ts';
import { tooLarge } from './too-large.ts';

/** Gets the LFS content of a flat tree. Resolves to the parts that have any, with their own trees. */
export async function fetchLfs(
  history: History,
  parts: MirroredPart[],
  flat: string,
): Promise<Map<MirroredPart, string>> {
  const trees = new Map<MirroredPart, string>();
  if (!(await usesLfs(history.git, flat))) return trees;
  // One store for the project, which outlives the checkout. Clones find it through the objects that they borrow.
  const store = join(parts[0]?.mirror.folder ?? '', 'lfs');
  await mkdir(join(store, 'objects'), { recursive: true });
  await symlink(store, join(history.folder, 'lfs'));
  const folders = await foldersOf(history, flat, parts);
  for (const part of folders.keys()) {
    const tree = await ownTree(history, part, folders);
    if (parts.length > 1 && !(await usesLfs(history.git, tree))) continue;
    await fetchPart(history, part, tree);
    trees.set(part, tree);
  }
  return trees;
}

/** Puts the fetched content in place of the pointers of HEAD. */
export async function checkOutLfs(history: History, git: Git): Promise<void> {
  await git.run(['lfs', 'checkout'], { config: { 'lfs.storage': join(history.folder, 'lfs') } });
}

async function usesLfs(git: Git, tree: string): Promise<boolean> {
  if (/^(1|true|yes|on)$/i.test(git.environment.GIT_LFS_SKIP_SMUDGE ?? '')) return false;
  const search = ['grep', '--quiet', '-E', '^[^#].*filter=lfs', tree, '--', ':(glob)**/.gitattributes'];
  if ((await git.attempt(search)).exitCode !== 0) return false;
  if (findProgram('git-lfs', git.environment)) return true;
  throw new MissingCode(
    "The repository uses Git LFS, and git-lfs is not on the runner's PATH. Install it, or start the runner with GIT_LFS_SKIP_SMUDGE=1 to leave those files as pointers.",
  );
}

/** From the user's folder, or else from the remote. */
async function fetchPart(history: History, { mirror, commit }: MirroredPart, tree: string): Promise<void> {
  const { local, remotes, transport } = mirror.source;
  // The server is named by the `.lfsconfig` at HEAD, which is then one that no agent wrote.
  await history.git.run(['update-ref', '--no-deref', 'HEAD', commit]);
  const [remote = local?.top ?? ''] = remotes.values();
  const args = ['lfs', 'fetch', 'origin', await history.commit(tree, [])];
  const { exitCode, stderr } = await mirror.online.attempt(args, {
    // With `GIT_DIR` in its place, git-lfs would take the history for a remote on this machine too.
    cwd: history.folder,
    config: { 'safe.bareRepository': 'all' },
    secretConfig: { ...transport, 'remote.origin.url': remote },
    env: { GIT_ALTERNATE_OBJECT_DIRECTORIES: local && join(local.commonFolder, 'objects') },
  });
  if (exitCode === 0) return;
  throw new MissingCode(
    `The content of some LFS files could not be fetched. Push it with \`git lfs push\`, check the runner's git credentials, or name those files in lfs.fetchexclude. git-lfs said: ${stderr.slice(0, 1000)}`,
  );
}

/**
 * A tree with the content, in place of the pointer, of each LFS file that `base` lacks. No server has that
 * content, so it must travel in the patch. `git apply` takes such a patch, and `git add` makes the pointer.
 */
export async function withLfsContent(
  history: History,
  copy: WorkingCopy,
  base: string,
  tree: string,
): Promise<string> {
  const changed = (await history.changes(base, tree)).filter(({ mode }) => mode.startsWith('100'));
  const filters = await filtersOf(
    copy.git,
    changed.map(({ path }) => path),
  );
  const pointers = changed.filter(({ path }) => filters.get(path) === 'lfs');
  if (pointers.length === 0) return tree;
  const known = new Set([...(await history.filesOf(base)).values()].map(({ id }) => id));
  const fresh = pointers.filter(({ id }) => !known.has(id));
  const sizes = fresh.map(({ path }): [RawPath, number] => [path, look(copy.folder, path)?.size ?? 0]);
  if (sizes.some(([, bytes]) => bytes > limits.artifact_bytes.max)) throw tooLarge(sizes);
  const input = Buffer.from(fresh.map(({ path }) => `${quoted(path)}\n`).join(''));
  const ids = (await copy.git.text(['hash-object', '-w', '--no-filters', '--stdin-paths'], { input })).split(
    '\n',
  );
  return history.edit(
    tree,
    fresh.map(({ path, mode }, index): [RawPath, TreeEntry] => [path, { mode, id: ids[index] ?? '' }]),
  );
}

/** The reverse, for a commit: a pointer in place of the content of each LFS file that differs from `base`. */
export async function withLfsPointers(
  history: History,
  base: string,
  tree: string,
): Promise<{ tree: string; ids: string[] }> {
  const changed = (await history.changes(base, tree)).filter(({ mode }) => mode.startsWith('100'));
  const git = history.git.with({ env: { GIT_INDEX_FILE: join(history.folder, randomUUID()) } });
  await git.run(['read-tree', tree]);
  const filters = await filtersOf(
    git,
    changed.map(({ path }) => path),
    '--cached',
  );
  const [entries, ids]: [[RawPath, TreeEntry][], string[]] = [[], []];
  for (const { path, mode, id } of changed.filter(({ path }) => filters.get(path) === 'lfs')) {
    const content = await history.git.run(['cat-file', 'blob', id]);
    const pointer = await history.git.run(['lfs', 'clean'], { input: content });
    // A file that was only moved or copied is a pointer already, and the server has its content.
    if (pointer.equals(content)) continue;
    ids.push(/sha256:(\w+)/.exec(pointer.toString())?.[1] ?? '');
    entries.push([
      path,
      { mode, id: await history.git.text(['hash-object', '-w', '--stdin'], { input: pointer }) },
    ]);
  }
  return { tree: await history.edit(tree, entries), ids };
}

/** Gives the forge the content that `withLfsPointers` took out. */
export async function pushLfs(
  history: History,
  mirror: Mirror,
  commit: string,
  ids: string[],
): Promise<void> {
  if (ids.length === 0) return;
  await history.git.run(['update-ref', '--no-deref', 'HEAD', commit]);
  const { exitCode, stderr } = await mirror.online.attempt(['lfs', 'push', '--object-id', 'origin', ...ids], {
    cwd: history.folder,
    config: { 'safe.bareRepository': 'all', 'lfs.locksverify': 'false' },
    secretConfig: { ...mirror.source.transport, 'remote.origin.url': mirror.forgeAddress },
  });
  if (exitCode === 0) return;
  const message = `The content of some LFS files could not be pushed. git-lfs said: ${stderr.slice(0, 1000)}`;
  throw unusable(message);
}
