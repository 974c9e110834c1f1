import { isDeepStrictEqual } from 'node:util';
import { rest } from '../connection/connection.ts';
import type { ExecutorRun, ExecutorUsage } from './executor.ts';

const LOOK_EVERY_MS = 500;

/** Calls `look` again and again while the work is under way, never twice at once, and a last time after it. */
export async function watching<Result>(work: Promise<Result>, look: () => Promise<void>): Promise<Result> {
  const over = new AbortController();
  const keepLooking = async (): Promise<void> => {
    while (!over.signal.aborted) {
      await rest(LOOK_EVERY_MS, over.signal);
      if (!over.signal.aborted) await look();
    }
    await look();
  };
  // The work may have a process, so it is awaited even when a look has failed.
  const [result, looks] = await Promise.allSettled([work.finally(() => over.abort()), keepLooking()]);
  if (result.status === 'rejected') throw result.reason;
  if (looks.status === 'rejected') throw looks.reason;
  return result.value;
}

/** Passes a run's usage on to its `onUsage` when it has changed. */
export function usageTeller(run: ExecutorRun): (usage: ExecutorUsage | undefined) => void {
  let told: ExecutorUsage | undefined;
  return (usage) => {
    if (!usage || isDeepStrictEqual(usage, told)) return;
    told = usage;
    run.onUsage?.(usage);
  };
}
