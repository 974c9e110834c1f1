import { isRefusal, Refusal, unavailable } from '@synod/contracts';
import type { Logger } from '@synod/telemetry';

/** From the file system, SQLite, and MongoDB (`OutOfDiskSpace`, `QuotaExceeded`). */
const DISK_FULL = new Set<unknown>(['ENOSPC', 'EDQUOT', 'SQLITE_FULL', 14031, 12501]);

/** A store that does not answer is an outage, not a bug: the caller is told that it may retry. */
export async function fromStore<Result>(log: Logger, request: Promise<Result>): Promise<Result> {
  try {
    return await request;
  } catch (error) {
    if (isRefusal(error)) throw error;
    if (DISK_FULL.has((error as { code?: unknown } | undefined)?.code)) {
      log.error({ err: error }, "The store's disk is full");
      throw new Refusal(
        'unavailable',
        "The store's disk is full.",
        'Free some space on it, or ask whoever runs Synod to. Then repeat the call, with the same idempotency_key.',
      );
    }
    log.warn({ err: error }, 'The store did not answer');
    throw unavailable('The store did not answer.');
  }
}
