import type { Json, JsonObject } from './json.ts';
import { checkCursor } from './paging.ts';

/** The bytes of a stand-in with an empty preview. */
const MARK_BYTES = '{"truncated":true,"preview":""}'.length;

/**
 * A place in a value: the position in each list or object on the way to it, and then that in a string. An object's
 * keys and values have a position each.
 */
export type JsonPlace = readonly number[];

/** The place that a cursor stands for, which is its numbers joined with dots. */
export function placeOf(cursor: string | undefined): JsonPlace | undefined {
  return checkCursor(cursor, /^\d{1,9}(\.\d{1,9})*$/)
    ?.split('.')
    .map(Number);
}

/**
 * About `chars` characters of a value's JSON text, and where the rest goes on, if there is any. It visits only what
 * it writes, so the start of a huge value is cheap. Keys that are `hidden` are left out at any depth.
 */
export function jsonPage(
  value: Json,
  chars: number,
  { from = [], hidden = [] }: { from?: JsonPlace; hidden?: readonly string[] } = {},
): { text: string; next?: JsonPlace } {
  let text = '';

  function writeString(string: string, [start]: JsonPlace): JsonPlace | undefined {
    let end = (start ?? 0) + Math.max(chars - text.length, 1);
    if ((string.codePointAt(end - 1) ?? 0) > 0xffff) end++;
    const quoted = JSON.stringify(string.slice(start, end));
    text += quoted.slice(start === undefined ? 0 : 1, end < string.length ? -1 : undefined);
    return end < string.length ? [end] : undefined;
  }

  function writeEntries(
    container: Json[] | JsonObject,
    [start, ...inside]: JsonPlace,
  ): JsonPlace | undefined {
    const object = container as JsonObject;
    const keys = Array.isArray(container)
      ? undefined
      : Object.keys(object).filter((key) => object[key] !== undefined && !hidden.includes(key));
    if (start === undefined) text += keys ? '{' : '[';
    for (let at = start ?? 0; at < (keys ? 2 * keys.length : (container as Json[]).length); at++) {
      const key = keys?.[Math.floor(at / 2)];
      const isKey = key !== undefined && at % 2 === 0;
      const resumed = at === start ? inside : [];
      if (resumed.length === 0) {
        if (text.length >= chars) return [at];
        if (at > 0) text += keys && !isKey ? ':' : ',';
      }
      const stop = write(isKey ? key : (object[key ?? at] ?? null), resumed);
      if (stop) return [at, ...stop];
    }
    text += keys ? '}' : ']';
    return undefined;
  }

  function write(part: Json, place: JsonPlace): JsonPlace | undefined {
    if (typeof part === 'string') return writeString(part, place);
    if (typeof part === 'object' && part !== null) return writeEntries(part, place);
    text += JSON.stringify(part);
    return undefined;
  }

  const next = write(value, from);
  return { text, next };
}

/** The start of a text, which never ends in half of a surrogate pair. */
export function firstChars(text: string, maxChars: number): string {
  return text.slice(0, maxChars).replace(/\p{Cs}$/u, '');
}

/** A stand-in for a value that is too large: the start of its JSON text, in about `maxBytes`. */
export function truncate(value: Json, maxBytes: number, hidden?: readonly string[]): JsonObject {
  const room = Math.max(0, maxBytes - MARK_BYTES);
  const { text } = jsonPage(value, room + 1, { hidden });
  let length = room;
  // Escapes and wide characters take more than a byte each.
  for (let over = 1; over > 0 && length > 0; length -= Math.ceil(Math.max(over, 0) / 6)) {
    over = Buffer.byteLength(JSON.stringify(text.slice(0, length))) - 2 - room;
  }
  return { truncated: true, preview: firstChars(text, length) };
}

/** The largest size that each value may keep so that all fit in `total`. Small values stay whole. */
export function fairShare(sizes: number[], total: number): number {
  const ascending = sizes.toSorted((a, b) => a - b);
  let left = total;
  for (const [index, size] of ascending.entries()) {
    const share = Math.floor(left / (ascending.length - index));
    if (size > share) return share;
    left -= size;
  }
  return Number.POSITIVE_INFINITY;
}

/** An error's text in at most `maxChars`. A traceback has its cause at one end or the other, so both are kept. */
export function withoutMiddle(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  const gap = '\n…\n';
  const each = Math.floor((maxChars - gap.length) / 2);
  return `${firstChars(text, each)}${gap}${text.slice(-each).replace(/^\p{Cs}/u, '')}`;
}
