import { deregisterRunner } from '@synod/contracts';
import { ConfigError } from './config/parse.ts';
import { LONGEST_TIMER_MS } from './harness/attempt.ts';
import { takeHarnessWork } from './harness/claiming.ts';
import type { Runner } from './runner.ts';

export interface Once {
  /** How long to wait for an item. Left out, for as long as it takes. */
  waitMs?: number;
}

/**
 * A runner for one item never registers, so no task, session or query is sent to a disk that is about to go.
 * This call has nothing to undo. It fails where a claim would, which is tried again for ever.
 */
export async function checkAccess({ connection, profile, sandbox: { problem } }: Runner): Promise<void> {
  if (problem) throw new ConfigError(`${problem.message} ${problem.hint}`);
  await connection.call(deregisterRunner, { runner_id: profile.runner_id });
}

/** `done` gives the id of the item once its attempt is over, or null if none came in time. */
export function takeOne(
  runner: Runner,
  { waitMs }: Once,
): { intake: Promise<void>; done: Promise<string | null> } {
  const taken = new AbortController();
  const intake = takeHarnessWork(runner, taken);
  const done = new Promise<string | null>((resolve) => {
    const timer =
      waitMs === undefined ? undefined : setTimeout(resolve, Math.min(waitMs, LONGEST_TIMER_MS), null);
    taken.signal.addEventListener('abort', async () => {
      clearTimeout(timer);
      const [id = null] = runner.jobs.keys();
      await Promise.all(runner.jobs.values());
      resolve(id);
    });
  });
  return { intake, done };
}
