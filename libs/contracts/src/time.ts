import { z } from 'zod';

const rfc3339 = z.iso.datetime({ offset: true });

export const TIME_FORM = 'a time with its zone, such as "2030-01-31T09:00:00Z" or "2030-01-31 10:00+01:00"';

export function isoTime(ms: number): string {
  return new Date(ms).toISOString();
}

/** RFC 3339, also as `date` prints it and as people shorten it. Without a zone it could mean many moments. */
export function millisecondsOf(time: unknown): number | undefined {
  if (typeof time !== 'string' || time.length > 100) return undefined;
  const regular = time
    .trim()
    .toUpperCase()
    .replace(
      /^(.{10})[T ](\d\d:\d\d)(:[\d.]+)? ?/,
      (_, day, minute, second = ':00') => `${day}T${minute}${second}`,
    )
    .replace(/([+-]\d\d)(\d\d)$/, '$1:$2');
  return rfc3339.safeParse(regular).success ? Date.parse(regular) : undefined;
}

/** Where a period begins or ends: a time, or a day for its start in UTC. */
export function boundOf(text: string): number | undefined {
  return millisecondsOf(text) ?? millisecondsOf(`${text.trim()}T00:00Z`);
}

export const moment = z
  .string()
  .refine((text) => boundOf(text) !== undefined, `must be a day, or ${TIME_FORM}`);
