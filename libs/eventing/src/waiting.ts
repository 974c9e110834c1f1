import { DEFAULT_WAIT_MS } from '@synod/contracts';
import type { StreamRef } from './ports/event-store.ts';
import type { Signals } from './rpc.ts';
import type { Environment } from './service.ts';

const ONLY_THE_LATEST = Number.POSITIVE_INFINITY;

/**
 * A long poll: looks until `look` is satisfied, and again after each commit to the stream. It watches
 * before it first looks, so a commit in between is not missed. `look` is told when it is the last, and
 * which version is recent enough: the first look has asked the store, so after a notice it need not ask again.
 */
export async function pollStream<Found>(
  env: Environment,
  stream: StreamRef,
  wait: { ms: number | undefined; signals: Signals; wakesOn?: (events: { type: string }[]) => boolean },
  look: (isLast: boolean, recentVersion?: number) => Promise<Found | undefined>,
): Promise<Found> {
  if (!wait.ms) return (await look(true)) as Found;

  const interrupted = wait.signals.interrupted();
  let isLast = interrupted.aborted;
  let recentVersion = ONLY_THE_LATEST;
  let resume = (): void => {};
  const wake = (version = ONLY_THE_LATEST): void => {
    recentVersion = Math.max(recentVersion, version);
    resume();
  };
  const finish = (): void => {
    isLast = true;
    wake();
  };
  const watch = env.bus.watch(stream, (notice) => {
    if (!wait.wakesOn || !('events' in notice) || wait.wakesOn(notice.events)) wake(notice.version);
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
        resume = resolve;
      });
      const wanted = recentVersion;
      recentVersion = 0;
      const found = await look(isLast, wanted);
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
