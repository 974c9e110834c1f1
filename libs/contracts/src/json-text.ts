import { parse } from 'lossless-json';
import { randomHex } from './ids.ts';
import { type Json, nestsDeeperThan } from './json.ts';
import { limits } from './limits.ts';

const INTEGER = /^-?(?:0|[1-9]\d*)$/;
const MAX_SAFE_DIGITS = String(Number.MAX_SAFE_INTEGER).length;
/** A deeper value is refused wherever it goes, and would overflow the stack of a parser that recurses. */
const MAX_LEVELS = 4 * limits.nesting_levels.max;

/** Past 2^53 - 1, a double stands for several integers. */
export function isPastExactRange(value: unknown): value is number {
  return typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER;
}

/** A string that may have been sent as a number: the digits of an integer past the exact range. */
export function isLongInteger(value: unknown): value is `${bigint}` {
  if (typeof value !== 'string' || value.length < MAX_SAFE_DIGITS) return false;
  return INTEGER.test(value) && isPastExactRange(Number(value));
}

function holdsLargeNumber(value: unknown, levels = MAX_LEVELS): boolean {
  if (typeof value !== 'object' || value === null) return isPastExactRange(value);
  if (levels === 0) return false;
  const inner: unknown[] = Array.isArray(value) ? value : Object.values(value);
  return inner.some((one) => holdsLargeNumber(one, levels - 1));
}

function numberOrText(written: string): number | string {
  const number = Number(written);
  return isLongInteger(written) || !Number.isFinite(number) ? written : number;
}

/**
 * `JSON.parse` for text from outside. A number that would lose digits as an integer, or be infinite, becomes a
 * string as it was written. Such numbers are rare, so only a text that has one is read by the slower parser.
 */
export function parseJson(text: string): Json {
  const value: Json = JSON.parse(text);
  if (!holdsLargeNumber(value) || nestsDeeperThan(value, MAX_LEVELS)) return value;
  return parse(text, null, { parseNumber: numberOrText, onDuplicateKey: ({ newValue }) => newValue }) as Json;
}

/** `JSON.stringify` for text that `parseJson` will read. Written out in digits, 1e20 would arrive as a string. */
export function stringifyJson(value: Json | object, indent?: number): string {
  if (!holdsLargeNumber(value)) return JSON.stringify(value, null, indent);
  // Node 20 cannot write raw JSON, so each such number passes as a marked string.
  const mark = randomHex(16);
  const marked = (_key: string, inner: unknown): unknown =>
    isPastExactRange(inner) && Number.isFinite(inner) ? mark + inner.toExponential() : inner;
  return JSON.stringify(value, marked, indent).replace(new RegExp(`"${mark}([^"]+)"`, 'g'), '$1');
}
