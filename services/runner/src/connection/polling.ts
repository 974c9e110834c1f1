import type { Logger } from '@synod/telemetry';
import { isTransient, RETRY_MS, rest } from './connection.ts';

export const POLL_WAIT_MS = 10_000;
const AFTER_FAULT_MS = 5000;

/**
 * Repeats a long poll until `until` aborts, through any failure. `turn` resolves to whether it found
 * something. An empty turn that came back at once is followed by a rest, as a server may cap waits at 0.
 */
export async function keepPolling(
  log: Logger,
  until: AbortSignal,
  turn: () => Promise<boolean>,
): Promise<void> {
  let isFailing = false;
  while (!until.aborted) {
    const began = performance.now();
    try {
      const restMs = (await turn()) ? 0 : RETRY_MS - (performance.now() - began);
      isFailing = false;
      if (restMs > 0) await rest(restMs, until);
    } catch (error) {
      if (until.aborted) return;
      if (!isFailing) log.warn({ reason: String(error) }, 'A call to Synod failed, and will be tried again');
      isFailing = true;
      await rest(isTransient(error) ? RETRY_MS * (1 + Math.random()) : AFTER_FAULT_MS, until);
    }
  }
}
