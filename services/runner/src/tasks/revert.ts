import { readFile } from 'node:fs/promises';
import { limitExceeded, limits, Refusal, recordRevert, type revertChanges } from '@synod/contracts';
import { insist } from '../connection/connection.ts';
import type { Runner } from '../runner.ts';
import { firstPaths, store } from './findings.ts';

type Request = NonNullable<(typeof revertChanges)['request']>;
type Reply = ReturnType<(typeof revertChanges)['reply']['parse']>;

export async function revertTask(runner: Runner, request: Request): Promise<Reply> {
  const { run_id, workspace_path, dry_run } = request;
  const endTurn = await takeTurn(runner, request);
  try {
    let backup_artifact_id: string | undefined;
    const reverted = await runner.tracker.revert(run_id, workspace_path, {
      dryRun: dry_run,
      async keep({ path, bytes }) {
        if (bytes > limits.artifact_bytes.max)
          throw limitExceeded('artifact_bytes', 'What the revert would overwrite');
        backup_artifact_id = (await store(runner, 'overwritten-by-revert.patch', await readFile(path)))
          .artifact_id;
      },
    });
    const record = { run_id, files: reverted.files.length, backup_artifact_id };
    if (!dry_run) await insist(() => runner.connection.call(recordRevert, record), runner.stopping.closed);
    return {
      reverted_files: firstPaths(reverted.files),
      reverted_index: firstPaths(reverted.index),
      warnings: reverted.warnings,
      backup_artifact_id: backup_artifact_id ?? null,
    };
  } finally {
    endTurn();
  }
}

/** The wait ends with the caller's, so that no revert begins after its caller was told no. */
async function takeTurn(
  { turns }: Runner,
  { run_id, workspace_path, wait_ms }: Request,
): Promise<() => void> {
  const patience = new AbortController();
  const timer = setTimeout(() => patience.abort(), wait_ms);
  try {
    return await turns.take(workspace_path, `revert of ${run_id}`, patience.signal);
  } catch {
    throw new Refusal(
      'state.conflict',
      `Nothing was reverted, because the workspace is held by ${turns.blockers(workspace_path).join(', ')}.`,
      'Wait for that to end or cancel it, then revert again.',
    );
  } finally {
    clearTimeout(timer);
  }
}
