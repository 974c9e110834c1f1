import { isLongInteger, type Json, type JsonObject, limits, pointerTo } from '@synod/contracts';
import type { RE2JS } from 're2js';
import { addCost, MAX_UNHASHED_KEYS } from '../cost.ts';
import type { SchemaViolation } from '../model.ts';
import { Matching } from '../pattern.ts';
import type { Resource } from './references.ts';

/** In proportion to the time that each takes at worst, at about 4 ns a unit. */
export const prices = {
  part: 5,
  keyword: 5,
  attempt: 5,
  loop: 8,
  name: 6,
  key: 8,
  hashed_key: 40,
  evaluated: 20,
  violation: 50,
  counted_char: 1,
  format: 80,
  format_char: 3,
  composite: 70,
  element: 20,
  compared_char: 1,
  entry: 50,
  decimal: 250,
  long_integer: 20,
  digit: 2,
  /** Reading very many digits takes more than linear time. */
  digit_pair: 1 / 10_000,
  pattern: 12,
  matching_unit: 4,
} as const;

const UNITS_PER_EXPRESSION_UNIT = limits.schema_cost.max / limits.expression_cost.max;
const MAX_VIOLATIONS = 20;
const MAX_SHOWN_KEY_CHARS = 1000;

/** The keys or positions of a value that some keyword has looked at, which `unevaluated*` leaves alone. */
export type Evaluated = Set<string | number>;

/** Whether a value passes one keyword, or one whole part of a schema. */
export type Rule<Value = Json> = (value: Value, checking: Checking, evaluated?: Evaluated) => boolean;

/** `perhaps` is a match that rests on something that could not be checked. */
export type Verdict = 'yes' | 'no' | 'perhaps';

function isDigit(text: string, at: number): boolean {
  const char = text.charAt(at);
  return char >= '0' && char <= '9';
}

/**
 * One check of one value. It throws a `RangeError` once it has done too much: a few references that each lead
 * to the next twice would take for ever, and so would a wide schema on each element of a long list.
 */
export class Checking {
  spent = 0;
  /** The resources that the check is inside, outermost first, for `$dynamicRef`. */
  readonly scope: Resource[] = [];
  private readonly matching = new Matching((units) => this.spend(units * prices.matching_unit));
  /** False while only a verdict is wanted, so that the first failure settles it. */
  isReporting = true;
  private readonly violations: SchemaViolation[] = [];
  private readonly largeObjects = new Map<JsonObject, string[]>();
  private doubts = 0;

  /** Adds what it spends to `costSoFar`, even if it throws. */
  run(rule: Rule, value: Json): SchemaViolation[] {
    try {
      rule(value, this);
      return this.violations.map(({ path, message }) => ({ path: path || '/', message }));
    } finally {
      this.matching.end();
      addCost(Math.min(this.spent, limits.schema_cost.max) / UNITS_PER_EXPRESSION_UNIT);
    }
  }

  spend(units: number): void {
    this.spent += units;
    if (this.spent > limits.schema_cost.max) throw new RangeError('The check has done too much.');
  }

  /** `key` places the violation inside the value at hand. */
  fail(message: string, key?: string): false {
    if (!this.isReporting) return false;
    this.violations.push({ path: key === undefined ? '' : this.stepTo(key), message });
    this.isReporting = this.violations.length < MAX_VIOLATIONS;
    return false;
  }

  /** Lets a value pass that could not be checked. `not`, `if` and `oneOf` then draw no conclusion from it. */
  doubt(): true {
    this.doubts++;
    return true;
  }

  /** Applies a rule to an entry of the value at hand. A path is built only for what fails. */
  inside(key: string | number, rule: Rule, value: Json, evaluated?: Evaluated): boolean {
    if (evaluated) this.note(key, evaluated);
    const first = this.violations.length;
    if (rule(value, this)) return true;
    if (this.violations.length === first) return false;
    const step = this.stepTo(key);
    for (const violation of this.violations.slice(first)) violation.path = step + violation.path;
    return false;
  }

  /** Tries a rule whose failure is no violation. What it evaluates counts only if it passes. */
  attempt(rule: Rule, value: Json, evaluated?: Evaluated): Verdict {
    const { isReporting, doubts } = this;
    const own: Evaluated | undefined = evaluated && new Set();
    this.spend(own ? prices.evaluated : prices.attempt);
    this.isReporting = false;
    const verdict = !rule(value, this, own) ? 'no' : this.doubts === doubts ? 'yes' : 'perhaps';
    this.isReporting = isReporting;
    this.doubts = doubts;
    if (evaluated && own && verdict !== 'no') for (const key of own) this.note(key, evaluated);
    return verdict;
  }

  /** Like `Array.every`, but it goes on after a failure for as long as violations are wanted. */
  every<Item>(items: readonly Item[], passes: (item: Item, at: number) => boolean, from = 0): boolean {
    this.spend(prices.loop);
    let isValid = true;
    for (let at = from; at < items.length && (isValid || this.isReporting); at++)
      isValid = passes(items[at] as Item, at) && isValid;
    return isValid;
  }

  note(key: string | number, evaluated: Evaluated): void {
    this.spend(evaluated.size > MAX_UNHASHED_KEYS ? 2 * prices.evaluated : prices.evaluated);
    evaluated.add(key);
  }

  /** The price includes reading each key's value once. */
  keysOf(object: JsonObject): readonly string[] {
    const known = this.largeObjects.size > 0 ? this.largeObjects.get(object) : undefined;
    const keys = known ?? Object.keys(object);
    const isLarge = keys.length > MAX_UNHASHED_KEYS;
    if (isLarge && !known) {
      this.spend(keys.length * prices.hashed_key);
      this.largeObjects.set(object, keys);
    }
    this.spend(prices.key + keys.length * prices.key * (isLarge ? 3 : 1));
    return keys;
  }

  matches(pattern: RE2JS, text: string): boolean {
    this.spend(prices.pattern);
    return this.matching.test(pattern, text);
  }

  /** Two characters rule out nearly every other string for nothing. */
  isLongInteger(value: Json): boolean {
    if (typeof value !== 'string' || !isDigit(value, 1) || !isDigit(value, 15)) return false;
    this.spend(prices.long_integer + value.length * prices.counted_char);
    return isLongInteger(value);
  }

  private stepTo(key: string | number): string {
    this.spend(prices.violation);
    const text = String(key);
    return pointerTo([text.length > MAX_SHOWN_KEY_CHARS ? `${text.slice(0, MAX_SHOWN_KEY_CHARS)}…` : text]);
  }
}
