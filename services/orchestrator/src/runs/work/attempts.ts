import { type failWork, type Input, type RunEvent, withoutMiddle } from '@synod/contracts';
import { attemptOf } from '../lookup.ts';
import type { Lease, Run } from '../state.ts';

/** Doubling passes any useful delay within a few dozen attempts. */
const LONGEST_BACKOFF_MS = 24 * 3_600_000;
const QUOTED_ERROR_LENGTH = 2000;

export const expiryMessages = {
  expired: 'The lease expired without a heartbeat.',
  timed_out: "The attempt ran past the step's timeout_sec.",
} as const;

type Setback = Pick<Input<typeof failWork>, 'error' | 'retryable' | 'code' | 'details' | 'sandbox_denials'>;

export function failAttempt(run: Run, lease: Lease, setback: Setback, nowMs: number): RunEvent[] {
  const { error, retryable, sandbox_denials } = setback;
  return [
    { type: 'AttemptFailed', ...attemptOf(lease), error, retryable, sandbox_denials },
    afterAttempt(run, lease, setback, nowMs),
  ];
}

export function expireLease(
  run: Run,
  lease: Lease,
  reason: keyof typeof expiryMessages,
  nowMs: number,
): RunEvent[] {
  return [
    { type: 'LeaseExpired', ...attemptOf(lease), reason },
    afterAttempt(run, lease, { error: expiryMessages[reason], retryable: true }, nowMs),
  ];
}

export function releaseLease(
  lease: Lease,
  { retry_after_sec = 0, reason }: { retry_after_sec?: number; reason?: string },
  nowMs: number,
): RunEvent[] {
  return [
    { type: 'LeaseReleased', ...attemptOf(lease), reason },
    requeue(lease, retry_after_sec * 1000, nowMs),
  ];
}

function afterAttempt(
  run: Run,
  lease: Lease,
  { error, retryable, code, details }: Setback,
  nowMs: number,
): RunEvent {
  const { max_attempts, backoff_sec } = run.harness.policies.retry;
  if (retryable && lease.attempt < max_attempts) {
    const backoffMs = backoff_sec && backoff_sec * 1000 * 2 ** (lease.attempt - 1);
    return requeue(lease, Math.min(backoffMs, LONGEST_BACKOFF_MS), nowMs);
  }
  const quoted = withoutMiddle(error, QUOTED_ERROR_LENGTH);
  return {
    type: 'WorkItemFailed',
    work_item_id: lease.item.id,
    error: {
      code: code ?? (retryable ? 'work.attempts_exhausted' : 'work.failed'),
      message: retryable ? `No attempt is left after ${lease.attempt}. The last one: ${quoted}` : quoted,
      details: { ...details, work_item_id: lease.item.id, attempts: lease.attempt },
    },
  };
}

function requeue(lease: Lease, delayMs: number, nowMs: number): RunEvent {
  const available_at_ms = delayMs > 0 ? nowMs + Math.ceil(delayMs) : null;
  return { type: 'WorkItemRequeued', work_item_id: lease.item.id, available_at_ms };
}
