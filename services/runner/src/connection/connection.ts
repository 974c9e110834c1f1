import { setTimeout as sleep } from 'node:timers/promises';
import { type Arguments, type ArtifactView, isRefusal, type Operation, type Output } from '@synod/contracts';

export interface CallOptions {
  signal?: AbortSignal;
  traceparent?: string;
}

interface Upload {
  name: string;
  media_type?: string;
  lease_token?: string;
  idempotency_key?: string;
}

/** All that a runner has of Synod, over HTTP or NATS. Every "no" and every outage is thrown as a `Refusal`. */
export interface Connection {
  call<Op extends Operation>(op: Op, args: Arguments<Op>, options?: CallOptions): Promise<Output<Op>>;
  upload(artifact: Upload, content: Uint8Array): Promise<ArtifactView>;
  download(artifactId: string, leaseToken?: string): Promise<Uint8Array>;
}

/** How long Synod may take, beyond the wait that was asked for. A connection can die without a sound. */
const ANSWER_TIMEOUT_MS = 20_000;
export const TRANSFER_TIMEOUT_MS = 300_000;
export const RETRY_MS = 250;

export function timeoutOf(args: object): number {
  return ANSWER_TIMEOUT_MS + ('wait_ms' in args ? Number(args.wait_ms ?? 0) : 0);
}

/** Resolves after the delay, or as soon as the signal aborts. */
export function rest(delayMs: number, signal: AbortSignal): Promise<void> {
  return sleep(delayMs, undefined, { signal }).catch(() => {});
}

export function isTransient(error: unknown): boolean {
  return isRefusal(error, 'unavailable', 'rate.limited');
}

/** Makes a call that is safe to repeat until Synod answers it. After `giveUp`, the next failure is thrown. */
export async function insist<Result>(call: () => Promise<Result>, giveUp: AbortSignal): Promise<Result> {
  for (;;) {
    try {
      return await call();
    } catch (error) {
      if (!isTransient(error) || giveUp.aborted) throw error;
      await rest(RETRY_MS * (1 + Math.random()), giveUp);
    }
  }
}
