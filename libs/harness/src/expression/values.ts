import { isJsonObject, isLongInteger, isPastExactRange, type Json, type JsonObject } from '@synod/contracts';
import { ExpressionError } from '../model.ts';
import type { Meter } from './meter.ts';

/** The names that `type()` gives. Each is also a constant, so that `type(x) == string` reads as in CEL. */
export const typeNames = ['null_type', 'bool', 'int', 'double', 'string', 'list', 'map'] as const;

export function typeOf(value: Json): (typeof typeNames)[number] {
  if (value === null) return 'null_type';
  if (typeof value === 'boolean') return 'bool';
  if (typeof value === 'number') return Number.isInteger(value) ? 'int' : 'double';
  if (typeof value === 'string') return 'string';
  return Array.isArray(value) ? 'list' : 'map';
}

export function describe(value: Json): string {
  if (value === null || typeof value === 'number') return String(value);
  return isLongInteger(value) ? 'a long integer (held as a string)' : `a ${typeOf(value)}`;
}

export function mismatch(expected: string, found: Json): never {
  throw new ExpressionError(`Expected ${expected}, but found ${describe(found)}.`);
}

export function asBool(value: Json): boolean {
  return typeof value === 'boolean' ? value : mismatch('true or false', value);
}

export function asNumber(value: Json): number {
  return typeof value === 'number' ? value : mismatch('a number', value);
}

export function asInteger(value: Json): number {
  return typeof value === 'number' && Number.isInteger(value) ? value : mismatch('a whole number', value);
}

export function asString(value: Json): string {
  return typeof value === 'string' ? value : mismatch('a string', value);
}

export function asList(value: Json): Json[] {
  return Array.isArray(value) ? value : mismatch('a list', value);
}

/** JSON has only strings for keys, so `{1: "a"}` is `{"1": "a"}`. */
export function asKey(value: Json): string {
  return typeof value === 'object' ? mismatch('a string for a key', value) : String(value);
}

/** Keeps arithmetic within JSON, which has no infinity, no NaN and one zero. */
export function finite(number: number): number {
  if (!Number.isFinite(number)) throw new ExpressionError('The result is not a finite number.');
  return number === 0 ? 0 : number;
}

/** For an integer that is computed, where a double would give one of its neighbours without a word. */
export function exact(integer: number): number {
  if (isPastExactRange(integer))
    throw new ExpressionError(`The result is past ±${Number.MAX_SAFE_INTEGER}, and would not be exact.`);
  return finite(integer);
}

/** The element or entry at `key`, or undefined when there is none. */
export function lookUp(container: Json, key: Json): Json | undefined {
  if (Array.isArray(container)) return typeof key === 'number' ? container[key] : undefined;
  if (!isJsonObject(container)) return undefined;
  const name = asKey(key);
  return Object.hasOwn(container, name) ? container[name] : undefined;
}

export function equal(a: Json, b: Json | undefined, meter: Meter): boolean {
  meter.spend(1);
  if (typeof a === 'string' && typeof b === 'string' && a.length === b.length) meter.spendOnText(a.length);
  if (Array.isArray(a) && Array.isArray(b)) {
    return a.length === b.length && a.every((element, at) => equal(element, b[at], meter));
  }
  return isJsonObject(a) && isJsonObject(b) ? equalMaps(a, b, meter) : a === b;
}

function equalMaps(a: JsonObject, b: JsonObject, meter: Meter): boolean {
  const keys = meter.keysOf(a);
  if (keys.length !== meter.keysOf(b).length) return false;
  return keys.every((key) => equal(a[key] as Json, lookUp(b, key), meter));
}
