import { isJsonObject, type Json } from '@synod/contracts';
import type { RE2JS } from 're2js';
import { Effort } from '../effort.ts';
import { quote } from '../finding.ts';
import { ExpressionError } from '../model.ts';
import { compilePattern, PatternError } from '../pattern.ts';
import type { Meter } from './meter.ts';
import { asBool, asInteger, asList, asNumber, asString, finite, mismatch, typeOf } from './values.ts';

/** `x.f(y)` and `f(x, y)` are the same call. The caller has already charged for reading string arguments. */
export interface Builtin {
  /** The fewest and the most arguments, the receiver included. */
  arity: [number, number];
  apply(meter: Meter, ...values: Json[]): Json;
}

const UNITS_PER_EFFORT = 12;
const MAX_SOUGHT_CHARS = 250;
const DECIMAL = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;
const SURROGATE = /[\ud800-\udfff]/;

/** CEL counts a string in code points, where JavaScript counts UTF-16 units. */
function charsOf(text: string, meter: Meter): string | string[] {
  if (!SURROGATE.test(text)) return text;
  meter.spend(text.length);
  return [...text];
}

function size(meter: Meter, value: Json): number {
  if (typeof value === 'string') return charsOf(value, meter).length;
  if (Array.isArray(value)) return value.length;
  return isJsonObject(value) ? meter.keysOf(value).length : mismatch('a string, a list or a map', value);
}

function toNumber(value: Json): number {
  if (typeof value !== 'string') return asNumber(value);
  if (!DECIMAL.test(value)) throw new ExpressionError(`${quote(value)} is not a number.`);
  return finite(Number(value));
}

/** Strings as they are, and anything else as JSON. */
export function toText(meter: Meter, value: Json): string {
  meter.spendOnValue(value);
  if (typeof value === 'string') return value;
  const text = JSON.stringify(value);
  meter.spend(typeof value === 'number' ? text.length : text.length >> 1);
  return text;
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

function contains(meter: Meter, text: Json, part: Json): boolean {
  return find(meter, asString(text), asString(part)) >= 0;
}

export function patternOf(source: string, effort: Effort): RE2JS {
  try {
    return compilePattern(source, effort);
  } catch (error) {
    if (!(error instanceof PatternError)) throw error;
    throw new ExpressionError(`${quote(source)} is not an RE2 pattern: ${error.message}.`);
  }
}

function matches(meter: Meter, text: Json, source: Json): boolean {
  return meter.matches(asString(text), asString(source), () => {
    // Compiling is charged whether or not it was cached, or the cost would depend on what ran before.
    const effort = new Effort((spent) => meter.spend(spent * UNITS_PER_EFFORT));
    return patternOf(asString(source), effort);
  });
}

function substring(meter: Meter, text: Json, start: Json, end?: Json): string {
  const chars = charsOf(asString(text), meter);
  const [from, to] = [asInteger(start), end === undefined ? chars.length : asInteger(end)];
  if (from < 0 || from > to || to > chars.length) {
    throw new ExpressionError(`A string of ${chars.length} characters has no range ${from} to ${to}.`);
  }
  const part = chars.slice(from, to);
  return typeof part === 'string' ? part : part.join('');
}

function slice(meter: Meter, list: Json, start: Json, end: Json): Json[] {
  const [elements, from, to] = [asList(list), asInteger(start), asInteger(end)];
  if (from < 0 || from > to || to > elements.length) {
    throw new ExpressionError(`A list of ${elements.length} has no range ${from} to ${to}.`);
  }
  meter.spend(to - from);
  return elements.slice(from, to);
}

function indexOf(meter: Meter, text: Json, part: Json): number {
  const at = find(meter, asString(text), asString(part));
  return at < 0 ? at : size(meter, asString(text).slice(0, at));
}

function split(meter: Meter, text: Json, separator: Json): string[] {
  const [whole, mark] = [asString(text), asString(separator)];
  const parts = mark === '' ? [...whole] : [];
  for (let from = 0; mark !== '' && from <= whole.length; ) {
    const at = find(meter, whole, mark, from);
    const end = at < 0 ? whole.length : at;
    parts.push(whole.slice(from, end));
    from = end + mark.length;
  }
  meter.spend(parts.length);
  return parts;
}

function join(meter: Meter, list: Json, separator: Json = ''): string {
  meter.spendOnText(asList(list).length * asString(separator).length);
  return asList(list)
    .map((element) => toText(meter, element))
    .join(asString(separator));
}

function replace(meter: Meter, text: Json, part: Json, replacement: Json): string {
  return join(meter, split(meter, text, part), replacement);
}

function changeCase(letters: RegExp, change: (text: string) => string): Builtin {
  return {
    arity: [1, 1],
    apply(meter, text) {
      meter.spend(asString(text).length);
      return asString(text).replace(letters, change);
    },
  };
}

function unary(apply: (value: Json) => Json): Builtin {
  return { arity: [1, 1], apply: (_meter, value) => apply(value) };
}

function textTest(test: (text: string, part: string) => boolean): Builtin {
  return { arity: [2, 2], apply: (_meter, text, part) => test(asString(text), asString(part)) };
}

export const builtins: ReadonlyMap<string, Builtin> = new Map(
  Object.entries<Builtin>({
    size: { arity: [1, 1], apply: size },
    type: unary(typeOf),
    dyn: unary((value) => value),
    bool: unary((value) => (value === 'true' || value === 'false' ? value === 'true' : asBool(value))),
    int: unary((value) => finite(Math.trunc(toNumber(value)))),
    double: unary(toNumber),
    string: { arity: [1, 1], apply: toText },
    contains: { arity: [2, 2], apply: contains },
    startsWith: textTest((text, part) => text.startsWith(part)),
    endsWith: textTest((text, part) => text.endsWith(part)),
    matches: { arity: [2, 2], apply: matches },
    indexOf: { arity: [2, 2], apply: indexOf },
    substring: { arity: [2, 3], apply: substring },
    slice: { arity: [3, 3], apply: slice },
    split: { arity: [2, 2], apply: split },
    join: { arity: [1, 2], apply: join },
    replace: { arity: [3, 3], apply: replace },
    trim: unary((text) => asString(text).trim()),
    lowerAscii: changeCase(/[A-Z]+/g, (text) => text.toLowerCase()),
    upperAscii: changeCase(/[a-z]+/g, (text) => text.toUpperCase()),
  }),
);
