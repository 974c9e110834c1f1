import { asMap, type Json, type JsonObject } from '@synod/contracts';
import { prices, type Rule } from './checking.ts';
import {
  type Context,
  either,
  keyword,
  mapOf,
  namedSubschemas,
  names,
  type Subschema,
  sizeKeywords,
  subschema,
} from './keyword.ts';

/** With more names than this, going through an object's own keys is likely to be less work. */
const MAX_LOOKED_UP_NAMES = 8;

function required(wanted: string[]): Rule<JsonObject> {
  return (object, checking) =>
    checking.every(wanted, (name) => {
      checking.spend(prices.name);
      return Object.hasOwn(object, name) || checking.fail('is required', name);
    });
}

function properties(parts: Record<string, Subschema>, context: Context): Rule<JsonObject> {
  const rules = new Map(Object.entries(parts).map(([name, part]) => [name, context.rule(part)]));
  const few = rules.size <= MAX_LOOKED_UP_NAMES ? [...rules.keys()] : undefined;
  return (object, checking, evaluated) =>
    checking.every(few ?? checking.keysOf(object), (name) => {
      checking.spend(prices.name);
      const rule = Object.hasOwn(object, name) && rules.get(name);
      return !rule || checking.inside(name, rule, object[name] as Json, evaluated);
    });
}

function patternProperties(parts: Record<string, Subschema>, context: Context): Rule<JsonObject> {
  const patterns = Object.entries(parts).map(([source, part]) => ({
    ...context.pattern(source, 'patternProperties', source),
    rule: context.rule(part),
  }));
  return (object, checking, evaluated) =>
    checking.every(checking.keysOf(object), (name) =>
      checking.every(patterns, ({ test, skipped, rule }) => {
        if (!test(name, checking)) return true;
        // The schema of a pattern that may not match cannot be demanded.
        return checking.inside(
          name,
          skipped ? () => checking.doubt() : rule,
          object[name] as Json,
          evaluated,
        );
      }),
    );
}

function additionalProperties(part: Subschema, context: Context): Rule<JsonObject> {
  const named = new Set(Object.keys(asMap(context.schema.properties)));
  const patterns = Object.keys(asMap(context.schema.patternProperties)).map((source) =>
    context.pattern(source, 'patternProperties', source),
  );
  const rule = context.rule(part);
  return (object, checking, evaluated) =>
    checking.every(
      checking.keysOf(object),
      (name) =>
        named.has(name) ||
        patterns.some(({ test }) => test(name, checking)) ||
        checking.inside(name, rule, object[name] as Json, evaluated),
    );
}

function dependencies(parts: Record<string, Subschema | string[]>, context: Context): Rule<JsonObject> {
  const rules = Object.entries(parts).map(([name, part]) => ({
    name,
    rule: Array.isArray(part) ? required(part) : context.rule(part),
  }));
  return (object, checking, evaluated) =>
    checking.every(rules, ({ name, rule }) => {
      checking.spend(prices.name);
      return !Object.hasOwn(object, name) || rule(object, checking, evaluated);
    });
}

function propertyNames(part: Subschema, context: Context): Rule<JsonObject> {
  const rule = context.rule(part);
  return (object, checking) =>
    checking.every(checking.keysOf(object), (name) => {
      const verdict = checking.attempt(rule, name);
      if (verdict !== 'no') return verdict === 'yes' || checking.doubt();
      checking.fail('is not an allowed name', name);
      return checking.isReporting && checking.inside(name, rule, name);
    });
}

const [minProperties, maxProperties] = sizeKeywords(
  'object',
  'properties',
  (object, checking) => checking.keysOf(object).length,
);

export const objectKeywords = {
  maxProperties,
  minProperties,
  required: keyword('object', names, required),
  propertyNames: keyword('object', subschema, propertyNames),
  additionalProperties: keyword('object', subschema, additionalProperties),
  properties: keyword('object', namedSubschemas, properties),
  patternProperties: keyword('object', namedSubschemas, patternProperties),
  dependentRequired: keyword('object', mapOf(names, 'a map of names to lists of names'), dependencies),
  dependentSchemas: keyword('object', namedSubschemas, dependencies),
  dependencies: keyword(
    'object',
    mapOf(either(subschema, names), 'a map of names to schemas or lists of names'),
    dependencies,
  ),
  unevaluatedProperties: keyword('object', subschema, (part, context) => {
    const rule = context.rule(part);
    return (object, checking, evaluated) =>
      checking.every(
        checking.keysOf(object),
        (name) => evaluated?.has(name) || checking.inside(name, rule, object[name] as Json, evaluated),
      );
  }),
};
