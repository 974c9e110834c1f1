import { canonicalJson, isJsonObject, type Json } from '@synod/contracts';
import { _, type Ajv, type CodeKeywordDefinition, type KeywordCxt } from 'ajv';
import type { CheckMeter } from './meter.ts';

const MAX_SHOWN_CHARS = 200;
const CONSTANT_KEYS = new Set(['const', 'title', 'description', 'deprecated', '$comment']);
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

/** The values of a choice among distinct constants, which is how generators write an enum with labels. */
function constantsIn(choices: Json[]): Json[] | undefined {
  const isConstant = (choice: Json): choice is { const: Json } =>
    isJsonObject(choice) && 'const' in choice && Object.keys(choice).every((key) => CONSTANT_KEYS.has(key));
  if (!choices.every(isConstant)) return undefined;
  const values = choices.map((choice) => choice.const);
  return new Comparer(unmetered).isUnique(values) ? values : undefined;
}

/** Makes such a choice one look-up, where Ajv would try every constant on every value. */
function lookUpConstants(definition: CodeKeywordDefinition, comparer: Comparer): void {
  const { code, error } = definition;
  definition.code = (context, type) => {
    const values = constantsIn(context.schema);
    return values ? passIf(context, comparer.isAmong(values)) : code(context, type);
  };
  definition.error = {
    message({ schema }) {
      const values = constantsIn(schema);
      return values ? `must be one of ${shown(values)}` : String(error?.message);
    },
  };
}

/**
 * Replaces Ajv's keywords that compare values. Its own call a value's `valueOf` and `toString`, which in
 * users' data are ordinary keys, and its `uniqueItems` takes quadratic time.
 */
export function withOwnComparisons<Compiler extends Pick<Ajv, 'removeKeyword' | 'getKeyword'>>(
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
  for (const keyword of ['oneOf', 'anyOf'])
    lookUpConstants(ajv.getKeyword(keyword) as CodeKeywordDefinition, comparer);
  return ajv;
}
