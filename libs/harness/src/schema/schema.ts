import { type Json, type JsonObject, limits } from '@synod/contracts';
import { LRUCache } from 'lru-cache';
import { Effort, Exhausted } from '../effort.ts';
import type { Schema, SchemaViolation } from '../model.ts';
import { Checking, type Rule } from './checking.ts';
import { Compiler } from './compiler.ts';
import { SchemaError, type SchemaProblem } from './problems.ts';

export { SchemaError };

const RUNAWAY = `it takes too long or never ends, and passes the limit schema_cost of ${limits.schema_cost.max}`;

interface Compiled {
  check: Schema['check'];
  /** The parts that are not checked in full. */
  skipped: SchemaProblem[];
}

/** Undefined if the check passes its limit, or the stack's. */
function violationsOf(rule: Rule, value: Json, checking = new Checking()): SchemaViolation[] | undefined {
  try {
    return checking.run(rule, value);
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

function compile(schema: JsonObject, effort: Effort): Compiled {
  effort.spendOn('schema');
  effort.spendOnValue(schema);
  const { root, skipped } = new Compiler(schema, effort);
  // A schema that is its own `$ref` compiles, and shows itself only when it is used.
  const trial = new Checking();
  const ends = violationsOf(root, {}, trial);
  effort.spendOn('check_unit', trial.spent);
  if (!ends) throw SchemaError.at([], 'does not compile: following its $ref takes too long, or never ends');
  return {
    skipped,
    check: (value) => violationsOf(root, value) ?? [{ path: '/', message: `cannot be checked: ${RUNAWAY}` }],
  };
}

const cache = new LRUCache<string, { compiled: Compiled; cost: number }>({
  max: 500,
  maxSize: 2_000_000,
  sizeCalculation: (_compiled, text) => text.length,
});

/** Like `compileSchema`, as a part of a document. It may also throw `Exhausted`. */
export function compileSchemaWithin(effort: Effort, source: JsonObject): Compiled {
  const text = JSON.stringify(source);
  const cached = cache.get(text);
  if (cached) {
    effort.spend(cached.cost);
    return cached.compiled;
  }
  const before = effort.spent;
  // Parts are told apart by identity, and a YAML alias puts one object at several places.
  const compiled = compile(JSON.parse(text), effort);
  cache.set(text, { compiled, cost: effort.spent - before });
  return compiled;
}

/**
 * Compiles a JSON Schema of any draft from 04 to 2020-12, or of OpenAPI. Violations' paths are JSON pointers,
 * with `/` for the whole value. Throws `SchemaError`; nothing is ever fetched.
 */
export function compileSchema(source: JsonObject): Schema {
  try {
    return { source, check: compileSchemaWithin(new Effort(), source).check };
  } catch (error) {
    throw error instanceof Exhausted ? SchemaError.at([], 'is too large') : error;
  }
}
