import { rowsByPath } from '../workspace/git.ts';
import type { RawPath } from '../workspace/paths.ts';
import { type History, type TreeEntry, withoutSide } from './history.ts';

/** An attempt's tree at three moments. */
export interface Stages {
  started: string;
  setUp: string;
  ended: string;
}

export interface OwnTree {
  tree: string;
  /** Files that the setup made and the attempt changed. */
  leftOut: RawPath[];
}

/**
 * The tree that an attempt would have left had `setup` written nothing: a merge of its work with the
 * undoing of the setup. Where the two cannot be told apart, a file of the project stays as the attempt
 * left it, and a file that the setup made is left out.
 */
export async function withoutSetup(history: History, { started, setUp, ended }: Stages): Promise<OwnTree> {
  const { tree, clashes } = await history.mergeFrom(setUp, started, ended);
  if (clashes.length === 0) return { tree, leftOut: [] };

  const added = (await history.changes(started, setUp)).filter(({ status }) => status === 'A');
  const bySetup = new Set(added.map(({ path }) => path));
  const atEnd = rowsByPath(await history.git.run(['ls-tree', '-r', '-z', ended]));
  const settle = (path: RawPath): [RawPath, TreeEntry | null] => {
    const [mode, , id] = atEnd.get(path)?.split(' ') ?? [];
    return [path, mode && id && !bySetup.has(path) ? { mode, id } : null];
  };
  const paths = [...new Set([...clashes, ...clashes.map(withoutSide)])];
  // Removing a path would also remove a folder that stands there.
  const inMerge = rowsByPath(await history.git.run(['ls-tree', '-r', '-z', tree]));
  const edits = paths.map(settle).filter(([path, entry]) => entry !== null || inMerge.has(path));
  return { tree: await history.edit(tree, edits), leftOut: paths.filter((path) => bySetup.has(path)) };
}
