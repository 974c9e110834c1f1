import { rm } from 'node:fs/promises';
import { posix } from 'node:path';
import { BINARY_PATCH, COUNT_LINES, DIFF, type DiffCounts, parseCounts } from '../diff-summary.ts';
import { fields } from '../git.ts';
import { shown } from '../paths.ts';
import { isGitFolder } from '../snapshot/scan.ts';
import type { SnapshotStore, TreeFile } from '../snapshot/store.ts';
import { type Change, concernsFile } from './compare.ts';
import { originalBlobs, type RecordFiles } from './records.ts';
import { type ShownPatch, shownPatch } from './shown-patch.ts';

export interface ChangeReport extends DiffCounts, ShownPatch {}

/** Describes the changes, and writes the files that their revert needs. */
export async function report(
  store: SnapshotStore,
  changes: Change[],
  files: RecordFiles,
): Promise<ChangeReport> {
  // Git does not see a change of permissions other than the owner's right to execute.
  const changed_files = changes.filter(concernsFile).map(({ path }) => shown(path));
  if (changed_files.length === 0) {
    return { ...parseCounts(Buffer.alloc(0)), patch: '', patch_truncated: false };
  }
  const commits = await store.commit(side(changes, 'before'), side(changes, 'after'));
  const blobs = Buffer.from(originalBlobs(changes).join('\n'));
  const [counts] = await Promise.all([
    store.run([...COUNT_LINES, ...commits]),
    store.run([...BINARY_PATCH, ...commits], { outputFile: files.patch }),
    store.run(['cat-file', '--batch=%(objectname)', '--buffer'], {
      input: blobs,
      outputFile: files.originals,
    }),
  ]);
  const hasBinaries = fields(counts).some((row) => row.startsWith('-'));
  const patch = hasBinaries ? await withoutBinaries(store, commits, files) : await shownPatch(files.patch);
  return {
    changed_files,
    diff_summary: { ...parseCounts(counts).diff_summary, files: changed_files.length },
    ...patch,
  };
}

async function withoutBinaries(
  store: SnapshotStore,
  commits: string[],
  files: RecordFiles,
): Promise<ShownPatch> {
  const outputFile = `${files.patch}.shown`;
  await store.run([...DIFF, '--patch', ...commits], { outputFile });
  return shownPatch(outputFile).finally(() => rm(outputFile));
}

function side(changes: Change[], when: 'before' | 'after'): TreeFile[] {
  // No tree can hold a submodule's `.git` file.
  const held = changes.filter(({ path }) => !isGitFolder(posix.basename(path)));
  return held.flatMap(({ path, [when]: state }) => (state?.blob === undefined ? [] : { path, ...state }));
}
