import { stat } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { Refusal } from '@synod/contracts';
import type { Git } from '../git.ts';
import { allShown, listed, type RawPath, shown } from '../paths.ts';
import { concernsFile } from './compare.ts';
import { frozenAt } from './git/changes.ts';
import { type IndexPlan, IndexRevert } from './git/index-revert.ts';
import { repositoryAt } from './git/repositories.ts';
import type { ChangeRecord } from './records.ts';
import { revertFiles } from './revert-files.ts';
import { planRevert, type Undo } from './revert-plan.ts';

export interface RevertOptions {
  dryRun?: boolean;
  /** Gets a binary git patch that brings back all that the revert overwrites, before anything is touched. */
  keep(patch: { path: string; bytes: number }): Promise<void>;
}

export interface Reverted {
  /** Those that it restored or removed. */
  files: string[];
  /** The paths whose entries in git's index it restored. */
  index: string[];
  warnings: string[];
}

/** Undoes a task in its files and in its repositories' indexes, or refuses and touches neither. */
export async function revertRecord(
  record: ChangeRecord,
  { git, scratch }: { git: Git; scratch: string },
  { dryRun, keep }: RevertOptions,
): Promise<Reverted> {
  const root = record.workspace;
  const indexes = record.indexes.map(
    (each, at) =>
      new IndexRevert(each, {
        git,
        root,
        leftFolder: frozenAt(record.folder, at),
        scratch: frozenAt(scratch, at),
      }),
  );
  const first = await planOrRefusal(record, indexes);
  if (dryRun) return first.reverted;
  if (first.undos.some(concernsFile))
    await keep({ path: record.patch, bytes: (await stat(record.patch)).size });
  try {
    for (const index of indexes) await index.lock();
    // Keeping takes time, in which a person may have saved or staged a file.
    const { undos, reverted } = await planOrRefusal(record, indexes);
    for (const index of indexes) await index.prepare();
    await revertFiles(record, undos);
    for (const index of indexes) await index.commit();
    for (const undo of undos) await reattachSubmodule(git, root, undo);
    return reverted;
  } finally {
    for (const index of indexes) await index.unlock();
  }
}

async function planOrRefusal(
  record: ChangeRecord,
  indexes: IndexRevert[],
): Promise<{ undos: Undo[]; reverted: Reverted }> {
  const { undos, conflicts } = await planRevert(record.workspace, record.changes);
  const files = undos.filter(concernsFile).map(({ path }) => path);
  const plans: IndexPlan[] = [];
  for (const index of indexes) plans.push(await index.plan(files));
  const restaged = plans.flatMap((plan) => plan.conflicts);
  if (conflicts.length + restaged.length > 0) throw conflict(conflicts, restaged);
  const index = allShown(plans.flatMap((plan) => plan.restored));
  const warnings = plans.flatMap((plan) => plan.warnings);
  if (record.unkept)
    warnings.push(
      `These are ignored or were not kept, so they stay as the task left them: ${record.unkept}.`,
    );
  return { undos, reverted: { files: files.map(shown), index, warnings } };
}

/** `git mv` also writes a submodule's new place into its repository, which lies outside the snapshots. */
async function reattachSubmodule(git: Git, root: string, { path, before }: Undo): Promise<void> {
  if (!path.endsWith('/.git') || before?.kind !== 'file') return;
  const { top, gitFolder } = repositoryAt(dirname(join(root, shown(path)))) ?? {};
  if (top === undefined || gitFolder === undefined) return;
  const setting = ['config', '--file', join(gitFolder, 'config'), 'core.worktree'];
  if (await git.find(setting)) await git.run([...setting, relative(gitFolder, top)]);
}

function conflict(changed: RawPath[], restaged: RawPath[]): Refusal {
  const reasons = [
    ...(changed.length > 0 ? [`these changed after the task: ${listed(allShown(changed))}`] : []),
    ...(restaged.length > 0 ? [`these were staged after the task: ${listed(allShown(restaged))}`] : []),
  ];
  const unstage = restaged.length > 0 ? ' `git restore --staged` unstages a file.' : '';
  return new Refusal(
    'revert.conflict',
    `Nothing was reverted, because ${reasons.join(', and ')}.`,
    `Revert later tasks first, or put those files back as the task left them.${unstage}`,
    { conflicts: allShown([...changed, ...restaged]) },
  );
}
