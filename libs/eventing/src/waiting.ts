import { DEFAULT_WAIT_MS } from '@synod/contracts';
import type { StreamRef } from './ports/event-store.ts';
import type { Signals } from './rpc.ts';
import type { Environment } from './service.ts';

/**
 * A long poll: looks until `look` is satisfied, and again after each commit to the stream. It watches
 * before it first looks, so a commit in between is not missed. `look` is told when it is the last.
 */
export async function pollStream<Found>(
  env: Environment,
  stream: StreamRef,
  wait: { ms: number | undefined; signals: Signals; wakesOn?: (events: { type: string }[]) => boolean },
  look: (isLast: boolean) => Promise<Found | undefined>,
): Promise<Found> {
  if (!wait.ms) return (await look(true)) as Found;

  const interrupted = wait.signals.interrupted();
  let isLast = interrupted.aborted;
  let wake = (): void => {};
  const finish = (): void => {
    isLast = true;
    wake();
  };
  const watch = env.bus.watch(stream, (notice) => {
    if (!wait.wakesOn || !('events' in notice) || wait.wakesOn(notice.events)) wake();
  });
  const cancelTimer = env.clock.after(wait.ms, finish);
  // A notice may be lost, and that must not cost a long wait more than it costs an ordinary one.
  const lookLater = (): (() => void) =>
    env.clock.after(DEFAULT_WAIT_MS, () => {
      cancelLook = lookLater();
      wake();
    });
  let cancelLook = wait.ms > DEFAULT_WAIT_MS ? lookLater() : undefined;
  interrupted.addEventListener('abort', finish);
  try {
    for (;;) {
      const woken = new Promise<void>((resolve) => {
        wake = resolve;
      });
      const found = await look(isLast);
      if (found !== undefined) return found;
      await woken;
    }
  } finally {
    interrupted.removeEventListener('abort', finish);
    cancelTimer();
    cancelLook?.();
    void watch.close();
  }
}
