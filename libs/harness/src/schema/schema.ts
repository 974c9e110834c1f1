import { type Json, type JsonObject, limits } from '@synod/contracts';
import { Ajv, type ErrorObject, type Options, type ValidateFunction } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import formats, { type FormatName } from 'ajv-formats';
import { LRUCache } from 'lru-cache';
import { RE2JS } from 're2js';
import { Effort, Exhausted } from '../effort.ts';
import type { Schema, SchemaViolation } from '../model.ts';
import { compilePattern } from '../pattern.ts';
import { withOwnComparisons } from './keywords.ts';
import { CheckMeter } from './meter.ts';
import { spendOnSchema } from './size.ts';

/** A schema that does not compile. Its violations point into the schema itself. */
export class SchemaError extends Error {
  override readonly name = 'SchemaError';

  constructor(readonly violations: SchemaViolation[]) {
    super(violations.map(({ path, message }) => `${path} ${message}`).join('; '));
  }
}

const MAX_VIOLATIONS = 20;
const RUNAWAY = `it takes too long or never ends, and passes the limit schema_cost of ${limits.schema_cost.max}`;
/** Any other format is a note for the reader, as JSON Schema allows. */
const checkedFormats: FormatName[] = [
  'date',
  'time',
  'date-time',
  'duration',
  'email',
  'hostname',
  'ipv4',
  'ipv6',
  'uri',
  'uri-reference',
  'uuid',
  'json-pointer',
];

function patternEngine(effort: Effort, meter: CheckMeter): NonNullable<Options['code']>['regExp'] {
  const regExp = (source: string): { test(text: string): boolean; toString(): string } => {
    const pattern = compilePattern(RE2JS.translateRegExp(source), effort);
    // Ajv tells patterns apart by their `toString`.
    return { test: (text) => meter.matching.test(pattern, text), toString: () => source };
  };
  return Object.assign(regExp, { code: 're2js' });
}

const lenient: Options = { strict: false, allErrors: true, logger: false, ownProperties: true };

/** A `checker` holds only its dialect's meta-schema, which is slow to compile, so all schemas share it. */
const draft2020 = { Compiler: Ajv2020, checker: withOwnComparisons(new Ajv2020(lenient)) };
const draft07 = { Compiler: Ajv, checker: withOwnComparisons(new Ajv(lenient)) };

function dialectOf(uri: Json | undefined): typeof draft2020 | typeof draft07 {
  if (uri === undefined) return draft2020;
  const name = typeof uri === 'string' && uri.replace(/^https?:\/\/json-schema\.org\/|\/schema#?$/g, '');
  if (name === 'draft/2020-12') return draft2020;
  if (name === 'draft-07') return draft07;
  throw new SchemaError([{ path: '/$schema', message: 'must name draft 2020-12 or draft-07' }]);
}

/** The keywords of the dialect of a schema that compiles. */
export function keywordsOf({ $schema }: JsonObject): Set<string> {
  return new Set(Object.keys(dialectOf($schema).checker.RULES.keywords));
}

function toViolation({ instancePath, params, message = 'is not valid' }: ErrorObject): SchemaViolation {
  const extra: unknown = params.additionalProperty ?? params.unevaluatedProperty;
  const key: unknown = params.missingProperty ?? extra;
  if (typeof key !== 'string') return { path: instancePath || '/', message };
  const path = `${instancePath}/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`;
  return { path, message: extra === undefined ? 'is required' : 'is not allowed' };
}

function violationsOf(errors: ErrorObject[] | null | undefined): SchemaViolation[] {
  return (errors ?? []).slice(0, MAX_VIOLATIONS).map(toViolation);
}

function compileCheck({ $schema, ...body }: JsonObject, effort: Effort): Schema['check'] {
  spendOnSchema(effort, body);
  const { Compiler, checker } = dialectOf($schema);
  if (!checker.validateSchema(body)) throw new SchemaError(violationsOf(checker.errors));
  if (body.$async) throw new SchemaError([{ path: '/$async', message: 'is not supported' }]);

  const meter = new CheckMeter();
  // A compiler remembers each `$id` that it has seen, so every schema gets its own.
  const ajv = new Compiler({
    ...lenient,
    meta: false,
    validateSchema: false,
    multipleOfPrecision: 9,
    // Inlining would compile a part once for each reference to it.
    inlineRefs: false,
    code: { regExp: patternEngine(effort, meter), optimize: false },
  });
  formats.default(ajv, checkedFormats);
  meter.attachTo(withOwnComparisons(ajv, meter), body);
  let validate: ValidateFunction;
  try {
    validate = ajv.compile(body);
    // A schema that is its own `$ref` compiles, and shows itself only when it is used.
    meter.run(() => validate({}));
  } catch (error) {
    if (error instanceof Exhausted) throw error;
    const reason =
      error instanceof RangeError
        ? 'following its $ref takes too long, or never ends'
        : (error as Error).message;
    throw new SchemaError([{ path: '/', message: `does not compile: ${reason}` }]);
  } finally {
    effort.spendOn('check_unit', meter.spent);
  }
  return (value) => meter.run(() => check(validate, value));
}

function check(validate: ValidateFunction, value: Json): SchemaViolation[] {
  try {
    return validate(value) ? [] : violationsOf(validate.errors);
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    return [{ path: '/', message: `cannot be checked: ${RUNAWAY}` }];
  } finally {
    validate.errors = null;
  }
}

const checks = new LRUCache<string, { check: Schema['check']; cost: number }>({
  max: 500,
  maxSize: 2_000_000,
  sizeCalculation: (_compiled, text) => text.length,
});

/** Like `compileSchema`, as a part of a document. It may also throw `Exhausted`. */
export function compileSchemaWithin(effort: Effort, source: JsonObject): Schema {
  const text = JSON.stringify(source);
  const cached = checks.get(text);
  if (cached) {
    effort.spend(cached.cost);
    return { source, check: cached.check };
  }
  const before = effort.spent;
  const check = compileCheck(source, effort);
  checks.set(text, { check, cost: effort.spent - before });
  return { source, check };
}

/**
 * Compiles a JSON Schema of draft 2020-12, or of draft-07 when its `$schema` says so. Violations' paths
 * are JSON pointers, with `/` for the whole value. Throws `SchemaError`; nothing is ever fetched.
 */
export function compileSchema(source: JsonObject): Schema {
  try {
    return compileSchemaWithin(new Effort(), source);
  } catch (error) {
    throw error instanceof Exhausted ? new SchemaError([{ path: '/', message: 'is too large' }]) : error;
  }
}
