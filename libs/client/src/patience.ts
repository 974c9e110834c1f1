import { isRefusal, unavailable } from '@synod/contracts';

const FIRST_RETRY_MS = 100;
const LONGEST_RETRY_MS = 5000;

/** Resolves after the delay, or as soon as the signal aborts. The console uses it too, so it does without Node's timers. */
export function rest(delayMs: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(wake, delayMs);
    if (signal?.aborted) wake();
    else signal?.addEventListener('abort', wake);
    function wake(): void {
      clearTimeout(timer);
      signal?.removeEventListener('abort', wake);
      resolve();
    }
  });
}

/** The pause after so many earlier failures. */
export function backoffMs(failures: number): number {
  return Math.min(FIRST_RETRY_MS * 2 ** failures, LONGEST_RETRY_MS);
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

/** A refusal that waiting may mend. */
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
      await rest(backoffMs(tries) * (0.5 + Math.random() / 2), wake);
    }
  }
}
