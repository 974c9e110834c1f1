import { isJsonObject, type Json, type JsonObject } from '@synod/contracts';
import type { Path } from '../finding.ts';

export const holdsSchemasByName = new Set([
  'properties',
  'patternProperties',
  'dependentSchemas',
  'dependencies',
  '$defs',
  'definitions',
]);
/** Each holds one schema or a list of them. */
export const holdsSchemas = new Set([
  'items',
  'prefixItems',
  'additionalItems',
  'unevaluatedItems',
  'contains',
  'additionalProperties',
  'unevaluatedProperties',
  'propertyNames',
  'allOf',
  'anyOf',
  'oneOf',
  'not',
  'if',
  'then',
  'else',
]);

/** By custom, these mark the standard's own identifiers and an author's notes. */
const DELIBERATE = /^(\$|x-)/;

/** The paths of the keys that stand where a keyword should, and are none of `known`. */
export function* unknownKeywords(
  schema: JsonObject,
  known: ReadonlyMap<string, unknown>,
  path: Path,
): Generator<Path> {
  for (const [keyword, value] of Object.entries(schema)) {
    const isDeliberate = DELIBERATE.test(keyword) || (keyword === 'id' && typeof value === 'string');
    if (!known.has(keyword) && !isDeliberate) yield [...path, keyword];
    else {
      for (const [steps, inner] of partsOf(keyword, value))
        if (isJsonObject(inner)) yield* unknownKeywords(inner, known, [...path, keyword, ...steps]);
    }
  }
}

export function partsOf(keyword: string, value: Json): [Path, Json][] {
  if (holdsSchemasByName.has(keyword) && isJsonObject(value))
    return Object.entries(value).map(([name, inner]) => [[name], inner]);
  if (!holdsSchemas.has(keyword)) return [];
  return Array.isArray(value) ? value.map((inner, at) => [[at], inner]) : [[[], value]];
}
