import { type Json, limits } from '@synod/contracts';

/** In proportion to the time that each takes at worst. */
const prices = {
  value: 5,
  expression: 10,
  expression_char: 4,
  schema: 500,
  schema_part: 120,
  address_char: 1 / 2,
  check_unit: 1 / 32,
  pattern_char: 20,
  pattern_instruction: 4,
  unicode_class: 300,
  caseless_range: 6000,
} as const;

export class Exhausted extends Error {
  override readonly name = 'Exhausted';
}

/**
 * Counts the work of validating one document. What is cached counts like what is not, so that a document
 * gets the same verdict at any time and on any machine.
 */
export class Effort {
  spent = 0;

  /** `onSpend` passes the cost on, for what is compiled in the middle of an evaluation. */
  constructor(private readonly onSpend?: (units: number) => void) {}

  /** Throws `Exhausted` once the limit is passed. */
  spend(units: number): void {
    this.onSpend?.(units);
    this.spent += units;
    if (this.spent > limits.validation_cost.max) throw new Exhausted();
  }

  spendOn(what: keyof typeof prices, count = 1): void {
    this.spend(prices[what] * count);
  }

  spendOnValue(value: Json): void {
    this.spendOn('value');
    if (typeof value === 'object' && value)
      for (const inner of Object.values(value)) this.spendOnValue(inner);
  }
}
