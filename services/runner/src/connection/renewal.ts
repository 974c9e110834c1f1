const LEAST_SILENCE_MS = 3000;

interface Renewal {
  leaseSec: number;
  /** How long Synod may hold the call while it has no orders. */
  waitMs: number;
  signal: AbortSignal;
}

/**
 * A call on a connection that died without a sound takes longer to time out than a lease lasts. So while a
 * renewal is overdue, further ones that do not wait are sent beside it, and the first to settle counts. None is
 * given up before that, as Synod may only be slow.
 */
export async function renewing<Answer>(
  { leaseSec, waitMs, signal }: Renewal,
  call: (waitMs: number, signal: AbortSignal) => Promise<Answer>,
): Promise<Answer> {
  signal.throwIfAborted();
  const silenceMs = Math.max(LEAST_SILENCE_MS, (leaseSec * 1000) / 4);
  const over = new AbortController();
  const abort = (): void => over.abort(signal.reason);
  signal.addEventListener('abort', abort);
  let timer: NodeJS.Timeout | undefined;
  try {
    return await new Promise<Answer>((resolve, reject) => {
      const send = (ms: number): void => {
        call(ms, over.signal).then(resolve, reject);
        timer = setTimeout(send, ms + silenceMs, 0);
      };
      send(waitMs);
    });
  } finally {
    clearTimeout(timer);
    signal.removeEventListener('abort', abort);
    over.abort();
  }
}
