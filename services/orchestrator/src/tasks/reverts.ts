import { type Author, type Environment, fromStore, type View } from '@synod/eventing';

const pending: View<{ until_ms: number; author?: Author }> = { name: 'pending_reverts', filters: [] };

/** A revert may wait long for its folder. Like a heartbeat, that is a row: it ends with the call, or runs out. */
export async function whileReverting<Result>(
  { views, clock, log }: Environment,
  { org, id, limitMs, author }: { org: string; id: string; limitMs: number; author: Author },
  revert: () => Promise<Result>,
): Promise<Result> {
  const until_ms = clock.now() + limitMs;
  const row = {
    org,
    id,
    version: until_ms,
    sort: id,
    body: { until_ms, author },
    discard_after_ms: until_ms,
  };
  await fromStore(log, views.put(pending, [row]));
  try {
    return await revert();
  } finally {
    await fromStore(log, views.remove(pending, [{ org, id }])).catch(() => {});
  }
}

export async function isReverting(
  { views, clock, log }: Environment,
  org: string,
  id: string,
): Promise<boolean> {
  const [row] = await fromStore(log, views.get(pending, [{ org, id }]));
  return row !== undefined && row.body.until_ms > clock.now();
}

/** Who asked for the revert that is under way. The runner's commit records it, and so is that call's audit entry. */
export async function reverterOf(
  { views, log }: Environment,
  org: string,
  id: string,
): Promise<Author | undefined> {
  const [row] = await fromStore(log, views.get(pending, [{ org, id }]));
  return row?.body.author;
}
