import type { Arguments, completeWork } from '@synod/contracts';
import type { Checkout, Code } from '../checkout/index.ts';
import { madeAt, type Place } from '../sandbox/index.ts';
import { withScratchFolder } from '../workspace/scratch.ts';
import { fetching, firstPaths, PATCH_TYPE, storeDiff } from './code.ts';
import type { WorkLease } from './lease.ts';
import { type Ran, runSetup } from './programs.ts';

/** Where an agent or a command works. */
export interface Workplace extends Place {
  checkout?: Checkout;
  /** How the project's setup ended, if the run's own changes made it fail. */
  failedSetup?: Ran;
}

/** An attempt's changes, once they are stored. */
interface StoredChanges {
  changed_files: string[];
  /** For `work.complete`. */
  code: Pick<Arguments<typeof completeWork>, 'change_set' | 'diff' | 'discarded_files'>;
}

/** A fresh checkout, or an empty folder for a run without code. It is gone once `use` has settled. */
export async function inWorkplace(
  lease: WorkLease,
  code: Code | undefined,
  use: (place: Workplace) => Promise<void>,
): Promise<void> {
  if (!code) return withScratchFolder((folder) => use(madeAt(folder)), lease.runner.sandbox.scratchFolder);
  const checkout = await fetching(lease, (stop) => lease.runner.checkouts.checkOut(code, stop));
  try {
    const place = { folder: checkout.folder, isWritable: true, made: checkout.extent };
    const failedSetup = await runSetup(lease, place, code.changeSets.length > 0);
    await checkout.begin();
    await use({ ...place, checkout, failedSetup });
  } finally {
    await checkout.remove();
  }
}

export async function storeChanges(lease: WorkLease, { checkout }: Workplace): Promise<StoredChanges> {
  const { context, node } = lease.claim;
  // What a seat does is sealed until its round closes.
  if (!checkout || context.deliberation) return { changed_files: [], code: {} };
  if (!context.workspace?.writable) {
    const { tracked, untracked } = await checkout.written();
    // A command's new files are its logs and reports.
    const discarded_files = firstPaths(context.command ? tracked : [...tracked, ...untracked].sort());
    return { changed_files: [], code: { discarded_files } };
  }
  const captured = await checkout.capture();
  const discarded_files = firstPaths(captured.discarded_files);
  if (captured.changed_files.length === 0) return { changed_files: [], code: { discarded_files } };
  const diff = await storeDiff(lease, { ...captured.whole, tree: captured.tree });
  const change_set =
    context.workspace.change_sets.length === 0
      ? diff.artifact_id
      : await lease.upload(`${node}.patch`, PATCH_TYPE, captured.patch);
  return { changed_files: firstPaths(captured.changed_files), code: { change_set, diff, discarded_files } };
}
