import type { Json } from '@synod/contracts';
import { ExpressionError } from '../model.ts';
import type { Meter } from './meter.ts';
import { asInteger, asString } from './values.ts';

const MAX_SOUGHT_CHARS = 250;
const SURROGATE = /[\ud800-\udfff]/;
const SPACE = /\p{White_Space}/u;

/** CEL counts a string in code points, where JavaScript counts UTF-16 units. */
export function charsOf(text: string, meter: Meter): string | string[] {
  if (!SURROGATE.test(text)) return text;
  meter.spend(text.length);
  return [...text];
}

/** CEL orders strings by code point. In UTF-16 units, an emoji would come before U+E000 to U+FFFF. */
export function compareStrings(a: string, b: string, meter: Meter): number {
  meter.spendOnText(a.length + b.length);
  if (!SURROGATE.test(a) && !SURROGATE.test(b)) return Number(a > b) - Number(a < b);
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  meter.spend(at);
  return (a.codePointAt(at) ?? -1) - (b.codePointAt(at) ?? -1);
}

/** V8 searches in linear time only for a short part, so a long one is found by its start and then compared. */
function find(meter: Meter, text: string, part: string, from = 0): number {
  if (part.length <= MAX_SOUGHT_CHARS) return text.indexOf(part, from);
  const start = part.slice(0, MAX_SOUGHT_CHARS);
  for (let at = text.indexOf(start, from); at >= 0; at = text.indexOf(start, at + 1)) {
    meter.spendOnText(part.length + MAX_SOUGHT_CHARS);
    if (text.startsWith(part, at)) return at;
  }
  return -1;
}

export function contains(meter: Meter, text: Json, part: Json): boolean {
  return find(meter, asString(text), asString(part)) >= 0;
}

export function substring(meter: Meter, text: Json, start: Json, end?: Json): string {
  const chars = charsOf(asString(text), meter);
  const [from, to] = [asInteger(start), end === undefined ? chars.length : asInteger(end)];
  if (from < 0 || from > to || to > chars.length) {
    throw new ExpressionError(`A string of ${chars.length} characters has no range ${from} to ${to}.`);
  }
  const part = chars.slice(from, to);
  return typeof part === 'string' ? part : part.join('');
}

export function indexOf(meter: Meter, text: Json, part: Json, start: Json = 0): number {
  const rest = start === 0 ? asString(text) : substring(meter, text, start);
  const at = find(meter, rest, asString(part));
  return at < 0 ? at : asInteger(start) + charsOf(rest.slice(0, at), meter).length;
}

/** Into at most `limit` parts, of which the last holds the rest. A negative limit is none. */
export function split(meter: Meter, text: Json, separator: Json, limit: Json = -1): string[] {
  const [whole, mark, most] = [asString(text), asString(separator), asInteger(limit)];
  const parts = mark === '' ? [...whole] : [];
  for (let from = 0; mark !== '' && from <= whole.length; ) {
    const at = find(meter, whole, mark, from);
    const end = at < 0 ? whole.length : at;
    parts.push(whole.slice(from, end));
    from = end + mark.length;
  }
  meter.spend(parts.length);
  return most === 0 ? [] : atMost(most, parts, mark);
}

function atMost(most: number, parts: string[], mark: string): string[] {
  if (most < 0 || parts.length <= most) return parts;
  return [...parts.slice(0, most - 1), parts.slice(most - 1).join(mark)];
}

export function replace(meter: Meter, text: Json, part: Json, replacement: Json, limit: Json = -1): string {
  const [between, most] = [split(meter, text, part), asInteger(limit)];
  // The empty string is also found at both ends.
  const parts = atMost(
    most < 0 ? most : most + 1,
    part === '' ? ['', ...between, ''] : between,
    asString(part),
  );
  meter.spendOnText(parts.length * asString(replacement).length);
  return parts.join(asString(replacement));
}

/** Unicode's white space. JavaScript's own `trim` keeps U+0085, and drops U+FEFF. */
export function trim(meter: Meter, value: Json): string {
  const text = asString(value);
  let [start, end] = [0, text.length];
  while (start < end && SPACE.test(text.charAt(start))) start++;
  while (start < end && SPACE.test(text.charAt(end - 1))) end--;
  meter.spend(2 * (text.length - (end - start)));
  return text.slice(start, end);
}
