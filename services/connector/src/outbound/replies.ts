import { type Json, limits, nestsDeeperThan, parseJson } from '@synod/contracts';
import type { Clock } from '@synod/eventing';

/** Undefined for text that is not JSON, or nests too deep to be walked. */
export function jsonIn(text: string): Json | undefined {
  try {
    const value = parseJson(text);
    return nestsDeeperThan(value, limits.nesting_levels.max) ? undefined : value;
  } catch {
    return undefined;
  }
}

/** `Retry-After` holds seconds or a date. */
export function retryAfterMs({ headers }: Response, clock: Pick<Clock, 'now'>): number | undefined {
  const text = headers.get('retry-after') ?? '';
  const delayMs = /^\d{1,15}(\.\d+)?$/.test(text) ? Number(text) * 1000 : Date.parse(text) - clock.now();
  return delayMs > 0 ? delayMs : undefined;
}
