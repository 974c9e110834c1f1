import {
  isJsonObject,
  isLongInteger,
  type Json,
  type JsonObject,
  jsonBytes,
  limits,
  nestsDeeperThan,
} from '@synod/contracts';
import { compileSchema, SchemaError } from '@synod/harness';
import { object, objects } from './fields.ts';

/** Linux takes at most 128 KiB in one argument. */
const LARGEST_SCHEMA_BYTES = 32 * 1024;
const DEEPEST_SCHEMA_LEVELS = 16;
/** Every CLI and provider reads these alike, whichever draft it follows. */
const plainKeywords = new Set([
  ...['type', 'title', 'description', 'enum', 'anyOf', 'minimum', 'maximum'],
  ...['properties', 'required', 'additionalProperties', 'items', 'minItems', 'maxItems'],
]);

function everyPart(schema: Json, holds: (part: JsonObject) => boolean): boolean {
  if (!isJsonObject(schema) || !holds(schema)) return false;
  const { properties, items, anyOf, additionalProperties } = schema;
  const parts = [...Object.values(object(properties)), ...(Array.isArray(anyOf) ? anyOf : [])];
  if (items !== undefined) parts.push(items);
  if (isJsonObject(additionalProperties)) parts.push(additionalProperties);
  return parts.every((part) => everyPart(part, holds));
}

/** A long integer is held as a string, which only Synod takes for a bound or for an integer among an `enum`. */
function isPlain(part: JsonObject): boolean {
  if ([part.minimum, part.maximum, part.enum].flat().some(isLongInteger)) return false;
  return Object.keys(part).every((keyword) => plainKeywords.has(keyword));
}

/** A small schema of an object, in keywords that mean the same everywhere. */
export function isPlainSchema(schema: JsonObject): boolean {
  if (schema.type !== 'object' || 'anyOf' in schema) return false;
  if (nestsDeeperThan(schema, DEEPEST_SCHEMA_LEVELS) || jsonBytes(schema) > LARGEST_SCHEMA_BYTES)
    return false;
  return everyPart(schema, isPlain);
}

function isClosed(part: JsonObject): boolean {
  const types = [part.type].flat();
  if (part.type === undefined) return 'anyOf' in part;
  if (types.includes('array') && !('items' in part)) return false;
  if (!types.includes('object')) return true;
  const { properties, required, additionalProperties } = part;
  if (additionalProperties !== false || !isJsonObject(properties) || !Array.isArray(required)) return false;
  const names = Object.keys(properties);
  return names.length === required.length && names.every((name) => required.includes(name));
}

/** OpenAI's strict form: every value has a type, and every object requires its properties and has no others. */
export function isStrictSchema(schema: JsonObject): boolean {
  return isPlainSchema(schema) && everyPart(schema, isClosed);
}

export function askForShape(prompt: string, schema: JsonObject): string {
  const request =
    'Your last message must be one JSON value and nothing else. It must match this JSON Schema:';
  return `${prompt}\n\n${request}\n${JSON.stringify(schema)}\n`;
}

/** It only picks among candidates, so a schema that cannot be checked here rules none out. */
export function matcherOf(schema: JsonObject): (value: Json) => boolean {
  try {
    const { check } = compileSchema(schema);
    return (value) => check(value).length === 0;
  } catch (error) {
    if (!(error instanceof SchemaError)) throw error;
    // Schemas that were joined under `allOf` may each have a dialect and references of their own.
    const parts = objects(schema.allOf).map(matcherOf);
    return (value) => parts.every((matches) => matches(value));
  }
}

/** A value that nests too deep could be neither redacted nor stored. */
export function usableOutput(value: Json | undefined): Json | undefined {
  return nestsDeeperThan(value, limits.nesting_levels.max) ? undefined : value;
}
