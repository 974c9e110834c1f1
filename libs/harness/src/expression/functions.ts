import { isJsonObject, type Json } from '@synod/contracts';
import type { RE2JS } from 're2js';
import { Effort } from '../effort.ts';
import { quote } from '../finding.ts';
import { ExpressionError } from '../model.ts';
import { compilePattern, PatternError } from '../pattern.ts';
import type { Meter } from './meter.ts';
import { charsOf, contains, indexOf, replace, split, substring, trim } from './strings.ts';
import { asBool, asInteger, asList, asNumber, asString, exact, finite, mismatch, typeOf } from './values.ts';

/** `x.f(y)` and `f(x, y)` are the same call. The caller has already charged for reading string arguments. */
export interface Builtin {
  /** The fewest and the most arguments, the receiver included. */
  arity: [number, number];
  apply(meter: Meter, ...values: Json[]): Json;
}

const UNITS_PER_EFFORT = 12;
const DECIMAL = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;
const WHOLE = /^[+-]?\d+$/;
const truths = new Map<Json, boolean>([
  ...['1', 't', 'true', 'True', 'TRUE'].map((word) => [word, true] as const),
  ...['0', 'f', 'false', 'False', 'FALSE'].map((word) => [word, false] as const),
]);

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

function toInteger(value: Json): number {
  if (typeof value === 'string' && !WHOLE.test(value))
    throw new ExpressionError(`${quote(value)} is not a whole number.`);
  return exact(Math.trunc(toNumber(value)));
}

function toUnsigned(value: Json): number {
  const integer = toInteger(value);
  return integer < 0 ? mismatch('a number of 0 or more', integer) : integer;
}

/** Strings as they are, and anything else as JSON. */
export function toText(meter: Meter, value: Json): string {
  meter.spendOnValue(value);
  if (typeof value === 'string') return value;
  const text = JSON.stringify(value);
  meter.spend(typeof value === 'number' ? text.length : text.length >> 1);
  return text;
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

function slice(meter: Meter, list: Json, start: Json, end: Json): Json[] {
  const [elements, from, to] = [asList(list), asInteger(start), asInteger(end)];
  if (from < 0 || from > to || to > elements.length) {
    throw new ExpressionError(`A list of ${elements.length} has no range ${from} to ${to}.`);
  }
  meter.spend(to - from);
  return elements.slice(from, to);
}

function join(meter: Meter, list: Json, separator: Json = ''): string {
  meter.spendOnText(asList(list).length * asString(separator).length);
  return asList(list)
    .map((element) => toText(meter, element))
    .join(asString(separator));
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
    bool: unary((value) => truths.get(value) ?? asBool(value)),
    int: unary(toInteger),
    uint: unary(toUnsigned),
    double: unary(toNumber),
    string: { arity: [1, 1], apply: toText },
    contains: { arity: [2, 2], apply: contains },
    startsWith: textTest((text, part) => text.startsWith(part)),
    endsWith: textTest((text, part) => text.endsWith(part)),
    matches: { arity: [2, 2], apply: matches },
    indexOf: { arity: [2, 3], apply: indexOf },
    substring: { arity: [2, 3], apply: substring },
    slice: { arity: [3, 3], apply: slice },
    split: { arity: [2, 3], apply: split },
    join: { arity: [1, 2], apply: join },
    replace: { arity: [3, 4], apply: replace },
    trim: { arity: [1, 1], apply: trim },
    lowerAscii: changeCase(/[A-Z]+/g, (text) => text.toLowerCase()),
    upperAscii: changeCase(/[a-z]+/g, (text) => text.toUpperCase()),
  }),
);
