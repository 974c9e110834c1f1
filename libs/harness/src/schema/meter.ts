import { isJsonObject, type Json, type JsonObject, limits } from '@synod/contracts';
import {
  _,
  type Ajv,
  type Code,
  type CodeKeywordDefinition,
  type ErrorObject,
  type KeywordCxt,
  Name,
} from 'ajv';
import { addCost, MAX_UNHASHED_KEYS } from '../cost.ts';
import { Matching } from '../pattern.ts';

/** In proportion to the time that each takes. */
const prices = {
  part: 1,
  keyword: 1 / 2,
  reference: 16,
  error: 6,
  /** Ajv copies the errors found so far each time that a reference adds to them. */
  copied_error: 1 / 8,
  name: 1,
  key: 2,
  hashed_key: 50,
  counted_char: 1 / 2,
  format: 30,
  format_char: 3,
  /** Ajv escapes a path's keys anew for each error and each reference. */
  long_path_char: 6,
};
const UNITS_PER_EXPRESSION_UNIT = limits.schema_cost.max / limits.expression_cost.max;
/** Ajv makes one function of all parts between references, and V8 optimises none that is much longer. */
const MAX_OPTIMISED_PARTS = 100;
const UNOPTIMISED_FACTOR = 4;
const MAX_SHORT_PATH_CHARS = 200;
/** Each is an object in memory until the check ends. */
const MAX_ERRORS = 250_000;

const references = ['$ref', '$dynamicRef', '$recursiveRef'];
const lookUpNames = ['properties', 'required', 'dependencies', 'dependentRequired', 'dependentSchemas'];
const listKeys = [
  'minProperties',
  'maxProperties',
  'propertyNames',
  'additionalProperties',
  'unevaluatedProperties',
];
/** Each copies the keys that `patternProperties` has matched in its parts. */
const mergeKeys = [...references, 'allOf', 'anyOf', 'oneOf', 'if', 'dependentSchemas'];

/** The errors so far. Those of a part whose failure is never reported are empty. */
type Found = Partial<ErrorObject>[] | null;

const [errors, errorList] = [new Name('errors'), new Name('vErrors')];

/**
 * Makes a check throw a `RangeError` once it has done too much. A few references that each lead to the next
 * twice would take for ever, and so would a wide schema on each element of a long list.
 */
export class CheckMeter {
  spent = 0;
  readonly matching = new Matching((units) => this.spend(units * UNITS_PER_EXPRESSION_UNIT));
  private lastCharged: Partial<ErrorObject> | undefined;

  /** Counts one check from nothing, and adds it to `costSoFar`. */
  run<Result>(check: () => Result): Result {
    this.spent = 0;
    try {
      return check();
    } finally {
      this.matching.end();
      this.lastCharged = undefined;
      addCost(Math.min(this.spent, limits.schema_cost.max) / UNITS_PER_EXPRESSION_UNIT);
    }
  }

  spend(units: number): void {
    this.spent += units;
    if (this.spent > limits.schema_cost.max) throw new RangeError('The check has done too much.');
  }

  keysOf(object: JsonObject, times = 1): string[] {
    const keys = Object.keys(object);
    this.spend(times * keys.length * (keys.length > MAX_UNHASHED_KEYS ? prices.hashed_key : prices.key));
    return keys;
  }

  /** Has the code that `ajv` generates for `schema` charge for each keyword and each part that it applies. */
  attachTo(ajv: Pick<Ajv, 'getKeyword' | 'RULES'>, schema: JsonObject): void {
    const matchesKeys = JSON.stringify(schema).includes('"patternProperties"');
    const functions = new Map<unknown, { parts: number }>();
    const follow = (errorCount: number, path: string): void =>
      this.spend(prices.reference + errorCount * prices.copied_error + pathCost(path));
    const merge = (data: Json): unknown => isJsonObject(data) && this.keysOf(data);
    for (const keyword of Object.keys(ajv.RULES.all)) {
      // Each instance has its own copy of a definition.
      const definition = ajv.getKeyword(keyword) as Partial<CodeKeywordDefinition>;
      const { code } = definition;
      if (!code) continue;
      definition.code = (context, type) => {
        const subschema = context.subschema.bind(context);
        context.subschema = (...args) => {
          const before = context.gen.const('_errs', errors);
          const part = subschema(...args);
          const within = functions.get(context.it.schemaEnv) ?? { parts: 0 };
          functions.set(context.it.schemaEnv, within);
          within.parts++;
          const units = prices.part + Object.keys(part.schema).length * prices.keyword;
          const charge = (found: Found, first: number): void =>
            this.applied(units, within.parts > MAX_OPTIMISED_PARTS ? UNOPTIMISED_FACTOR : 1, found, first);
          emit(context, charge, _`${errorList}, ${before}`);
          return part;
        };
        if (references.includes(keyword)) emit(context, follow, _`${errors}, ${context.it.errorPath}`);
        if (matchesKeys && mergeKeys.includes(keyword)) emit(context, merge, context.data);
        const charge = this.chargeFor(keyword, context.schema);
        if (charge) emit(context, charge, context.data);
        code(context, type);
      };
    }
  }

  /** For a keyword whose own work grows with its argument or with the value. */
  private chargeFor(keyword: string, argument: Json): ((data: never) => unknown) | undefined {
    if (lookUpNames.includes(keyword)) {
      const entries = Object.values(argument as JsonObject);
      const units = (entries.length + entries.filter(Array.isArray).flat().length) * prices.name;
      return () => this.spend(units);
    }
    if (listKeys.includes(keyword)) return (data: JsonObject) => this.keysOf(data);
    if (keyword === 'patternProperties') {
      const patterns = Object.keys(argument as JsonObject).length;
      return (data: JsonObject) => this.keysOf(data, patterns);
    }
    if (keyword === 'minLength' || keyword === 'maxLength')
      return (data: string) => this.spend(data.length * prices.counted_char);
    if (keyword !== 'format') return undefined;
    return (data: Json) =>
      typeof data === 'string' && this.spend(prices.format + data.length * prices.format_char);
  }

  /** Charges for a part of the schema, and for the errors from `first` on that its own parts have not paid for. */
  private applied(units: number, factor: number, found: Found, first: number): void {
    this.spend(units * factor);
    if (!found || found.length === first) return;
    if (found.length > MAX_ERRORS) this.spend(limits.schema_cost.max);
    for (let at = found.length - 1; at >= first && found[at] !== this.lastCharged; at--)
      this.spend(prices.error * factor + pathCost(found[at]?.instancePath));
    this.lastCharged = found.at(-1);
  }
}

function pathCost(path = ''): number {
  return Math.max(path.length - MAX_SHORT_PATH_CHARS, 0) * prices.long_path_char;
}

function emit({ gen }: KeywordCxt, charge: (...args: never[]) => unknown, args: Code): void {
  gen.code(_`${gen.scopeValue('func', { ref: charge })}(${args})`);
}
