import { z } from 'zod';

const rfc3339 = z.iso.datetime({ offset: true });

export const TIME_FORM = 'a time with its zone, such as "2030-01-31T09:00:00Z" or "2030-01-31 10:00+01:00"';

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

/** The text of a setting that holds a constant, bare or in an expression's quotes. A bare date is no subtraction. */
export function constantIn(source: unknown): string | undefined {
  const text = String(source).trim();
  return /^(\d+|\d{4}-\d\d-\d\d.*|true|false)$/.exec(text)?.[0] ?? /^(["'])([^"']*)\1$/.exec(text)?.[2];
}

/** A setting for a time as an expression. */
export function timeSource(source: string | number | boolean): string {
  const constant = constantIn(source);
  return constant === undefined ? String(source) : JSON.stringify(constant);
}
