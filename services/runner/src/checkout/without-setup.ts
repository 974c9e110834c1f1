import { join } from 'node:path';
import { DIFF } from '../workspace/diff-summary.ts';
import type { TreeEntry } from '../workspace/git.ts';
import { type RawPath, toText } from '../workspace/paths.ts';
import { type History, withoutSide } from './history.ts';

/** An attempt's tree at three moments. */
interface Stages {
  started: string;
  setUp: string;
  ended: string;
}

interface OwnTree {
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

  const bySetup = await history.added(started, setUp);
  const paths = [...new Set([...clashes, ...clashes.map(withoutSide)])];
  const shared = paths.filter((path) => !bySetup.has(path));
  const undone = await withoutSetupLines(history, { started, setUp, ended }, shared);
  const atEnd = await history.filesOf(undone);
  const settle = (path: RawPath): [RawPath, TreeEntry | null] => [
    path,
    bySetup.has(path) ? null : (atEnd.get(path) ?? null),
  ];
  // Removing a path would also remove a folder that stands there.
  const inMerge = await history.filesOf(tree);
  const edits = paths.map(settle).filter(([path, entry]) => entry !== null || inMerge.has(path));
  return { tree: await history.edit(tree, edits), leftOut: paths.filter((path) => bySetup.has(path)) };
}

/** A merge takes neighbouring lines for a clash. The setup's can still be taken out where they stand unchanged. */
async function withoutSetupLines(
  history: History,
  { started, setUp, ended }: Stages,
  paths: RawPath[],
): Promise<string> {
  const env = { GIT_INDEX_FILE: join(history.folder, 'edited-index'), GIT_LITERAL_PATHSPECS: '1' };
  const git = history.git.with({ env });
  await git.run(['read-tree', ended]);
  for (const path of paths.flatMap((raw) => toText(raw) ?? [])) {
    const input = await git.run([...DIFF, '--patch', '--unified=0', setUp, started, '--', path]);
    // Lines that the setup only removed leave nothing to find their place by.
    if (/^@@ -\d+,0 /m.test(input.toString())) continue;
    await git.attempt(['apply', '--cached', '--unidiff-zero', '--whitespace=nowarn'], { input });
  }
  return git.text(['write-tree']);
}
