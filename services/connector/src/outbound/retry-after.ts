import type { Clock } from '@synod/eventing';

/** `Retry-After` holds seconds or a date. */
export function retryAfterMs({ headers }: Response, clock: Pick<Clock, 'now'>): number | undefined {
  const text = headers.get('retry-after') ?? '';
  const delayMs = /^\d{1,15}(\.\d+)?$/.test(text) ? Number(text) * 1000 : Date.parse(text) - clock.now();
  return delayMs > 0 ? delayMs : undefined;
}
