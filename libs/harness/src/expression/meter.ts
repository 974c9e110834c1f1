import { isJsonObject, type Json, type JsonObject, limitExceeded, limits } from '@synod/contracts';
import type { RE2JS } from 're2js';
import { addCost, MAX_UNHASHED_KEYS } from '../cost.ts';
import { ExpressionError } from '../model.ts';
import { Matching } from '../pattern.ts';

const CHARS_PER_UNIT = 8;
const UNITS_PER_KEY = 4;
const UNITS_PER_HASHED_KEY = 10;
/** Making an error takes as long as some hundred ordinary operations. */
const UNITS_PER_ERROR = 200;

/**
 * Counts the work of one evaluation, at about one unit an operation. It counts rather than times, so
 * that an expression has the same result on every machine.
 */
export class Meter {
  private left: number = limits.expression_cost.max;
  private patterns?: { compiled: Map<string, RE2JS>; matching: Matching };

  /** Gives `evaluate` a meter of its own, and adds what it spends to `costSoFar`, even if it fails. */
  static run<Result>(evaluate: (meter: Meter) => Result): Result {
    const meter = new Meter();
    try {
      return evaluate(meter);
    } finally {
      meter.patterns?.matching.end();
      addCost(limits.expression_cost.max - Math.max(meter.left, 0));
    }
  }

  spend(units: number): void {
    this.left -= units;
    if (this.left < 0) throw new ExpressionError(limitExceeded('expression_cost', 'Its work').message);
  }

  spendOnText(chars: number): void {
    this.spend(Math.ceil(chars / CHARS_PER_UNIT));
  }

  /** Calls `compile` once for each pattern of the evaluation. */
  matches(text: string, source: string, compile: () => RE2JS): boolean {
    this.patterns ??= { compiled: new Map(), matching: new Matching((units) => this.spend(units)) };
    const { compiled, matching } = this.patterns;
    const pattern = compiled.get(source) ?? compile();
    compiled.set(source, pattern);
    return matching.test(pattern, text);
  }

  keysOf(map: JsonObject): string[] {
    const keys = Object.keys(map);
    this.spend(keys.length * (keys.length > MAX_UNHASHED_KEYS ? UNITS_PER_HASHED_KEY : UNITS_PER_KEY));
    return keys;
  }

  /** Charges for a value as it will be written out: a list that holds one big value many times is cheap to make. */
  spendOnValue(value: Json): void {
    this.spend(1);
    if (typeof value === 'string') this.spendOnText(value.length);
    else if (Array.isArray(value)) for (const element of value) this.spendOnValue(element);
    else if (isJsonObject(value)) {
      for (const key of this.keysOf(value)) {
        this.spendOnText(key.length);
        this.spendOnValue(value[key] as Json);
      }
    }
  }

  /** Returns an error instead of throwing it. Running out of units is never caught. */
  attempt<Result>(action: () => Result): Result | ExpressionError {
    try {
      return action();
    } catch (error) {
      if (!(error instanceof ExpressionError)) throw error;
      this.spend(UNITS_PER_ERROR);
      return error;
    }
  }
}
