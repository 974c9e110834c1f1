import { DEFAULT_ORG, keyOf } from '@synod/contracts';
import { type BlobRef, tombstoneOf, type View } from '@synod/eventing';
import type { Orchestrator } from '../../orchestrator.ts';
import { awaitsRunner } from '../../tasks/rules.ts';

/** A blob is stored before the commit that names it. By then that commit is stored too, or never will be. */
const GRACE_MS = 3_600_000;

const progress: View<{ checked_to_ms: number }> = { name: 'blob_collection', filters: [] };
const ROW = { org: DEFAULT_ORG, id: 'progress' };

/**
 * Removes the blobs that a crash or a lost race left with nothing to name them. Each blob is looked at once, since one
 * that is named then goes when the thing that names it is erased.
 */
export async function collectStrayBlobs(
  orchestrator: Orchestrator,
  isStopping: () => boolean,
): Promise<void> {
  const { blobs, views, clock, log } = orchestrator.env;
  const [row] = await views.get(progress, [ROW]);
  const period = { fromMs: row?.body.checked_to_ms ?? 0, toMs: clock.now() - GRACE_MS };
  let isWhole = true;
  for await (const blob of blobs.storedIn(period)) {
    if (isStopping()) return;
    try {
      if (await isStray(orchestrator, blob)) await blobs.remove(blob);
    } catch (error) {
      if (isWhole) log.warn({ err: error, blob }, 'A blob could not be checked, and is kept');
      isWhole = false;
    }
  }
  await blobs.dropUnfinished(period);
  if (isWhole)
    await views.put(progress, [{ ...ROW, version: 0, sort: ROW.id, body: { checked_to_ms: period.toMs } }]);
}

/** A blob of a kind that this release does not know is kept. */
async function isStray({ env, artifacts, tasks, sessions }: Orchestrator, blob: BlobRef): Promise<boolean> {
  const { org, id } = blob;
  const key = keyOf(id);
  if (key === undefined) return (await env.events.streamOfStray(blob)) !== undefined;
  // The ledger may still have to read the blobs of what is being erased, so those are left to the erasure.
  const isGone = async (category: string): Promise<boolean> => {
    const [first] = await env.events.read({ org, category, key }, 0, 1);
    return first === undefined || tombstoneOf(first) !== undefined;
  };
  switch (id.split('_')[0]) {
    case 'artifact':
      return isGone(artifacts.repository.category);
    case 'report': {
      const task = await tasks.repository.read(org, key, (stream) => stream.task);
      if (!task) return isGone(tasks.repository.category);
      // Until a task's last report is in, its runner may send the same one again.
      return task.end !== undefined && !awaitsRunner(task) && task.end.report_id !== id;
    }
    case 'session': {
      const isNamed = await sessions.repository.read(
        org,
        key,
        ({ session, ledger }) => session && ledger.has(id),
      );
      return isNamed === undefined ? isGone(sessions.repository.category) : !isNamed;
    }
    default:
      return false;
  }
}
