import { setTimeout as sleep } from 'node:timers/promises';
import { isRefusal, unavailable } from '@synod/contracts';

const FIRST_RETRY_MS = 100;
const LONGEST_RETRY_MS = 5000;

/** Resolves after the delay, or as soon as the signal aborts. */
export function rest(delayMs: number, signal?: AbortSignal): Promise<void> {
  return sleep(delayMs, undefined, { signal }).catch(() => {});
}

/** A connection can die without a sound, so a call that is overdue counts as `unavailable`. */
export async function within<Result>(
  limitMs: number,
  call: (signal: AbortSignal) => Promise<Result>,
  stop?: AbortSignal,
): Promise<Result> {
  stop?.throwIfAborted();
  const over = new AbortController();
  const abort = (): void => over.abort(stop?.reason);
  const timer = setTimeout(() => over.abort(unavailable('Synod did not answer in time.')), limitMs);
  stop?.addEventListener('abort', abort);
  try {
    return await call(over.signal);
  } finally {
    clearTimeout(timer);
    stop?.removeEventListener('abort', abort);
  }
}

export function isOutage(error: unknown): boolean {
  return isRefusal(error, 'unavailable', 'rate.limited');
}

export interface Persistence {
  mayRepeat(error: unknown): boolean;
  /** Told of the first failure only. */
  report(error: unknown): void;
  /** Ends a pause early. */
  wake?: AbortSignal;
}

/** Repeats a call after ever longer pauses, which differ so that workers do not all come back at once. */
export async function insist<Result>(
  call: () => Promise<Result>,
  { mayRepeat, report, wake }: Persistence,
): Promise<Result> {
  for (let tries = 0; ; tries++) {
    try {
      return await call();
    } catch (error) {
      if (!mayRepeat(error)) throw error;
      if (tries === 0) report(error);
      await rest(Math.min(FIRST_RETRY_MS * 2 ** tries, LONGEST_RETRY_MS) * (0.5 + Math.random() / 2), wake);
    }
  }
}
