import { canonicalJson, isJsonObject, type Json } from '@synod/contracts';
import { _, type Ajv, type CodeKeywordDefinition, type KeywordCxt } from 'ajv';
import type { CheckMeter } from './meter.ts';

const MAX_SHOWN_CHARS = 200;
const prices = { composite: 24, element: 16, chars: 1 / 2, entry: 16 };

/** Tells whether values are equal as JSON, and charges for it. */
class Comparer {
  constructor(private readonly meter: Pick<CheckMeter, 'spend' | 'keysOf'>) {}

  /** A text that equal values share, and no others. */
  private textOf(value: Json): string {
    if (Array.isArray(value)) {
      this.meter.spend(prices.composite);
      return `[${value.map((element) => this.textOf(element)).join()}]`;
    }
    if (isJsonObject(value)) {
      this.meter.spend(prices.composite);
      const keys = this.meter.keysOf(value).sort();
      return `{${keys.map((key) => this.textOf(key) + this.textOf(value[key] as Json)).join()}}`;
    }
    const text = typeof value === 'string' ? `"${value.length}:${value}` : String(value);
    this.meter.spend(prices.element + text.length * prices.chars);
    return text;
  }

  isAmong(allowed: Json[]): (value: Json) => boolean {
    const scalars = new Set(allowed.filter(isScalar));
    const free = new Comparer(unmetered);
    const texts = new Set(allowed.filter((one) => !isScalar(one)).map((one) => free.textOf(one)));
    return (value) => {
      if (!isScalar(value)) return texts.size > 0 && texts.has(this.textOf(value));
      if (typeof value === 'string') this.meter.spend(value.length >> 6);
      return scalars.has(value);
    };
  }

  isUnique(list: Json[]): boolean {
    this.meter.spend(list.length * prices.entry);
    return new Set(list.map((value) => this.textOf(value))).size === list.length;
  }
}

const unmetered = { spend: () => {}, keysOf: Object.keys };

function isScalar(value: Json): boolean {
  return typeof value !== 'object' || value === null;
}

function shown(allowed: Json[]): string {
  return [...new Set(allowed.map((value) => canonicalJson(value)))].join(', ').slice(0, MAX_SHOWN_CHARS);
}

function passIf(context: KeywordCxt, holds: (value: never) => boolean): void {
  context.pass(_`${context.gen.scopeValue('func', { ref: holds })}(${context.data})`);
}

/**
 * Replaces Ajv's keywords that compare values. Its own call a value's `valueOf` and `toString`, which in
 * users' data are ordinary keys, and its `uniqueItems` takes quadratic time.
 */
export function withOwnComparisons<Compiler extends Pick<Ajv, 'removeKeyword'>>(
  ajv: Compiler,
  meter: Pick<CheckMeter, 'spend' | 'keysOf'> = unmetered,
): Compiler {
  const comparer = new Comparer(meter);
  const definitions: (CodeKeywordDefinition & { keyword: string })[] = [
    {
      keyword: 'const',
      error: { message: ({ schema }) => `must be ${shown([schema])}` },
      code: (context) => passIf(context, comparer.isAmong([context.schema])),
    },
    {
      keyword: 'enum',
      error: { message: ({ schema }) => `must be one of ${shown(schema)}` },
      code: (context) => passIf(context, comparer.isAmong(context.schema)),
    },
    {
      keyword: 'uniqueItems',
      error: { message: 'must not have duplicate items' },
      code(context) {
        if (context.schema)
          passIf(context, (value: Json) => !Array.isArray(value) || comparer.isUnique(value));
      },
    },
  ];
  for (const definition of definitions) ajv.removeKeyword(definition.keyword).addKeyword(definition);
  return ajv;
}
