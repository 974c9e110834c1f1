import type { TreeEntry } from '../workspace/git.ts';
import { ancestorsOf, childOf, type RawPath, toRaw } from '../workspace/paths.ts';
import type { History } from './history.ts';
import { GITLINK, TREE } from './objects.ts';

/**
 * One repository of a project: its own, at the path '', or a submodule. A list of parts has each after the one
 * that holds it. Change sets are made between **flat** trees, in which every submodule is an ordinary folder.
 */
export interface Part {
  path: string;
  commit: string;
}

/** A part's submodules, each with its path within the part. */
export function submodulesOf<P extends Part>(part: Part, parts: readonly P[]): [RawPath, P][] {
  const paths = new Set(parts.map(({ path }) => path));
  const holderOf = (path: string): string => ancestorsOf(path).findLast((above) => paths.has(above)) ?? '';
  const start = part.path === '' ? 0 : part.path.length + 1;
  return parts
    .filter(({ path }) => path !== '' && path.startsWith(part.path) && holderOf(path) === part.path)
    .map((submodule) => [toRaw(submodule.path.slice(start)), submodule]);
}

/** A path within a part, from the top of the project. */
export function fromTop(part: Pick<Part, 'path'>, path: RawPath): RawPath {
  return childOf(toRaw(part.path), path);
}

/** The flat tree of the parts' own trees, or else of their commits. */
export async function flatten(
  history: History,
  parts: readonly Part[],
  trees?: ReadonlyMap<Part, string>,
): Promise<string> {
  const entries: [RawPath, TreeEntry][] = [];
  for (const part of parts) {
    const id = trees ? trees.get(part) : await history.treeOf(part.commit);
    if (id !== undefined) entries.push([toRaw(part.path), { mode: TREE, id }]);
  }
  const [top, ...submodules] = entries;
  if (top?.[0] !== '') throw new Error("The project's own repository is not the first part.");
  return history.edit(top[1].id, submodules);
}

/** The flat tree's folder for each part that it has. */
export async function foldersOf<P extends Part>(
  history: History,
  flat: string,
  parts: readonly P[],
): Promise<Map<P, string>> {
  if (parts.length === 1) return new Map(parts.map((part) => [part, flat]));
  const input = Buffer.from(parts.map(({ path }) => `${flat}:${path}\n`).join(''));
  const args = ['cat-file', '--batch-check=%(objecttype) %(objectname)'];
  const rows = (await history.git.text(args, { input })).split('\n');
  return new Map(
    parts.flatMap((part, index) => {
      const id = /^tree (\w+)$/.exec(rows[index] ?? '')?.[1];
      return id === undefined ? [] : [[part, id]];
    }),
  );
}

/** A part's own tree: its folder, with a link to a commit in place of each submodule that is still there. */
export function ownTree(
  history: History,
  part: Part,
  folders: ReadonlyMap<Part, string>,
  commitOf: (submodule: Part) => string = ({ commit }) => commit,
): Promise<string> {
  const links = submodulesOf(part, [...folders.keys()]).map(([path, submodule]): [RawPath, TreeEntry] => [
    path,
    { mode: GITLINK, id: commitOf(submodule) },
  ]);
  return history.edit(folders.get(part) ?? '', links);
}
