import { type Caller, Refusal } from '@synod/contracts';
import type { Clock } from '@synod/eventing';

/** What each principal may ask of one replica. Zero, or nothing, means any number. */
export interface Allowance {
  callsPerSec?: number;
  waits?: number;
}

/** Keeps one principal from taking a replica for itself. Only those who are calling or waiting now take room. */
export class RateLimits {
  private second = 0;
  private readonly calls = new Map<string, number>();
  private readonly waits = new Map<string, number>();

  constructor(
    private readonly clock: Clock,
    private readonly allowance: Allowance,
  ) {}

  /** Counts a call in the current second, or refuses it. */
  admit(caller: Caller): Caller {
    const max = this.allowance.callsPerSec;
    if (!max) return caller;
    const second = Math.floor(this.clock.monotonic() / 1000);
    if (second !== this.second) this.calls.clear();
    this.second = second;
    if (takeOne(this.calls, keyOf(caller), max)) return caller;
    throw rateLimited(`This principal has made ${max} calls in this second.`, 'calls_per_sec', max);
  }

  /** Counts a wait until the returned function is called, or refuses it. Calls that do not wait still pass. */
  beginWait(caller: Caller): () => void {
    const max = this.allowance.waits || Infinity;
    const key = keyOf(caller);
    if (!takeOne(this.waits, key, max)) {
      throw rateLimited(`This principal already has ${max} calls waiting.`, 'waits', max);
    }
    return () => {
      const left = (this.waits.get(key) ?? 1) - 1;
      if (left > 0) this.waits.set(key, left);
      else this.waits.delete(key);
    };
  }
}

function keyOf({ org, principal }: Caller): string {
  return `${org}/${principal}`;
}

function takeOne(counts: Map<string, number>, key: string, max: number): boolean {
  const count = counts.get(key) ?? 0;
  if (count < max) counts.set(key, count + 1);
  return count < max;
}

function rateLimited(message: string, limit: string, max: number): Refusal {
  return new Refusal('rate.limited', message, 'The call had no effect. Repeat it in a second.', {
    limit,
    max,
  });
}
