import type { BinaryOperator } from '@marcbachmann/cel-js';
import { isJsonObject, isLongInteger, type Json } from '@synod/contracts';
import { ExpressionError } from '../model.ts';
import type { Meter } from './meter.ts';
import { compareStrings } from './strings.ts';
import { asNumber, describe, equal, exact, finite, lookUp, mismatch } from './values.ts';

const DIGITS_PER_SQUARED_UNIT = 100;

/** Integers stay exact or fail. With a fraction or an exponent among them, it is a double's arithmetic. */
function arithmetic(apply: (a: number, b: number) => number): (a: Json, b: Json) => number {
  return (a, b) => {
    const result = apply(asNumber(a), asNumber(b));
    return Number.isSafeInteger(a) && Number.isSafeInteger(b) ? exact(result) : finite(result);
  };
}

const sum = arithmetic((a, b) => a + b);

function add(a: Json, b: Json, meter: Meter): Json {
  if (typeof a === 'number' && typeof b === 'number') return sum(a, b);
  if (typeof a === 'string' && typeof b === 'string') {
    meter.spendOnText(a.length + b.length);
    if (!isLongInteger(a) || !isLongInteger(b)) return a + b;
    throw new ExpressionError(
      'Cannot add two long integers. To put their digits together, write [a, b].join().',
    );
  }
  if (Array.isArray(a) && Array.isArray(b)) {
    meter.spend(a.length + b.length);
    return a.concat(b);
  }
  throw new ExpressionError(`Cannot add ${describe(a)} and ${describe(b)}.`);
}

function divisor(value: Json): number {
  if (value === 0) throw new ExpressionError('Division by zero.');
  return asNumber(value);
}

/** JavaScript compares a BigInt with a number exactly. Reading many digits takes more than linear time. */
function asNumeric(value: Json, meter: Meter): number | bigint | undefined {
  if (typeof value !== 'string') return typeof value === 'number' ? value : undefined;
  meter.spendOnText(value.length);
  if (!isLongInteger(value)) return undefined;
  meter.spend(value.length + Math.floor(value.length / DIGITS_PER_SQUARED_UNIT) ** 2);
  return BigInt(value);
}

function compare(a: Json, b: Json, meter: Meter): number {
  const x = asNumeric(a, meter);
  const y = x === undefined ? undefined : asNumeric(b, meter);
  if (x !== undefined && y !== undefined) return Number(x > y) - Number(x < y);
  if (typeof a === 'string' && typeof b === 'string') return compareStrings(a, b, meter);
  if (typeof a === 'boolean' && typeof b === 'boolean') return Number(a) - Number(b);
  throw new ExpressionError(`Cannot compare ${describe(a)} with ${describe(b)}.`);
}

function isIn(value: Json, container: Json, meter: Meter): boolean {
  if (Array.isArray(container)) return container.some((element) => equal(value, element, meter));
  if (!isJsonObject(container)) return mismatch('a list or a map after "in"', container);
  if (typeof value === 'string') meter.spendOnText(value.length);
  return lookUp(container, value) !== undefined;
}

/** There is one kind of number, as in JSON, so `7 / 2` is 3.5. */
export const operators: Record<BinaryOperator, (a: Json, b: Json, meter: Meter) => Json> = {
  '+': add,
  '-': arithmetic((a, b) => a - b),
  '*': arithmetic((a, b) => a * b),
  '/': (a, b) => finite(asNumber(a) / divisor(b)),
  '%': (a, b) => finite(asNumber(a) % divisor(b)),
  '==': equal,
  '!=': (a, b, meter) => !equal(a, b, meter),
  '<': (a, b, meter) => compare(a, b, meter) < 0,
  '<=': (a, b, meter) => compare(a, b, meter) <= 0,
  '>': (a, b, meter) => compare(a, b, meter) > 0,
  '>=': (a, b, meter) => compare(a, b, meter) >= 0,
  in: isIn,
};
