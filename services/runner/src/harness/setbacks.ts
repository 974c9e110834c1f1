import { type Arguments, type failWork, isRefusal, type WorkspaceFailureCode } from '@synod/contracts';
import type { ExecutorFailure } from '../executors/index.ts';
import { WorkspaceFailure } from '../workspace/index.ts';

const ITEMS_REMEMBERED = 1000;

/** A delay that doubles with each release of an item. */
export interface Backoff {
  firstSec: number;
  longestSec: number;
}

function exactly(seconds: number): Backoff {
  return { firstSec: seconds, longestSec: seconds };
}

/** A release uses no attempt, so nothing else slows an item that keeps coming back. */
export class Delays {
  /** By work item, the latest last. */
  private readonly releases = new Map<string, number>();

  next(workItemId: string, { firstSec, longestSec }: Backoff): number {
    if (firstSec === longestSec) return firstSec;
    const before = this.releases.get(workItemId) ?? 0;
    this.releases.delete(workItemId);
    this.releases.set(workItemId, before + 1);
    const [oldest] = this.releases.keys();
    if (oldest !== undefined && this.releases.size > ITEMS_REMEMBERED) this.releases.delete(oldest);
    return Math.min(firstSec * 2 ** before, longestSec);
  }
}

/** For a provider that names no delay. */
const RATE_LIMIT_BACKOFF: Backoff = { firstSec: 15, longestSec: 600 };
const DAY_SEC = 86_400;
/** A forge's no is among these, since for a moment it may not know an App's new token. */
const MAY_PASS: WorkspaceFailureCode[] = ['workspace.unavailable', 'forge.unauthorized', 'forge.not_found'];

/** Ends an attempt with `work.fail`. */
export class AttemptFailure extends Error {
  override readonly name = 'AttemptFailure';

  constructor(
    message: string,
    readonly facts: Pick<Arguments<typeof failWork>, 'retryable' | 'code' | 'details'> = {},
  ) {
    super(message);
  }
}

/** Ends an attempt with `work.release`, as the trouble lies with this runner or this moment. */
export class Postponement extends Error {
  override readonly name = 'Postponement';

  constructor(
    message: string,
    readonly backoff: Backoff = exactly(0),
  ) {
    super(message);
  }
}

export type Setback = AttemptFailure | Postponement;

export function agentSetback({ kind, message, retry_after_sec }: ExecutorFailure): Setback {
  if (kind !== 'rate_limited') return new AttemptFailure(message);
  return new Postponement(
    `The agent's provider asks for a pause. ${message}`,
    retry_after_sec ? exactly(Math.min(retry_after_sec, DAY_SEC)) : RATE_LIMIT_BACKOFF,
  );
}

/** Undefined for a bug. What another attempt would only meet again is not retried. */
export function setbackOf(error: unknown): Setback | undefined {
  if (error instanceof AttemptFailure || error instanceof Postponement) return error;
  if (error instanceof WorkspaceFailure) {
    const { message, code, details } = error;
    return new AttemptFailure(message, { code, details, retryable: MAY_PASS.includes(code) });
  }
  if (!isRefusal(error)) return undefined;
  if (error.code === 'unavailable') return new Postponement('The runner lost touch with Synod.');
  return new AttemptFailure(error.message, {
    retryable: error.code !== 'policy.denied',
    details: error.details,
  });
}
