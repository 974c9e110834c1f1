import { DEFAULT_WAIT_MS } from '@synod/contracts';
import { type Clock, waitOf } from '@synod/eventing';

const HOLD_GAP_MS = 15_000;

type Arguments = Record<string, unknown>;

export function capWait(input: Arguments, maxMs: number): Arguments {
  if (waitOf(input) <= maxMs) return input;
  if (input.claim_next) return { ...input, claim_next: { ...input.claim_next, wait_ms: maxMs } };
  return { ...input, wait_ms: maxMs };
}

/** Calls `hold` again and again once a wait has outlasted the default, until the returned function is called. */
export function keepHolding(clock: Clock, hold: () => void): () => void {
  let cancel = clock.after(DEFAULT_WAIT_MS, function beat(): void {
    cancel = clock.after(HOLD_GAP_MS, beat);
    hold();
  });
  return () => cancel();
}
