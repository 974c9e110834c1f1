import { isJsonObject, type Json, type JsonObject } from '@synod/contracts';

const MAX_WRAPPERS = 8;

export const asMap = (value: Json | undefined): JsonObject => (isJsonObject(value) ? value : {});

function targetOf(reference: Json | undefined, root: JsonObject): Json | undefined {
  if (typeof reference !== 'string' || !reference.startsWith('#/')) return undefined;
  const keys = reference.split('/').slice(1);
  return keys.reduce<Json | undefined>((part, key) => asMap(part)[key], root);
}

/**
 * A part of a schema without what generators wrap it in: a `$ref`, an `allOf` of one, and a choice between it and
 * null, which becomes `nullable`. It only picks a control. The server checks the value against the real schema.
 */
export function unwrapped(given: Json | undefined, root: JsonObject, left = MAX_WRAPPERS): JsonObject {
  const part = asMap(given);
  if (left === 0) return part;
  const { $ref, allOf, anyOf, oneOf, ...own } = part;
  const choices = [anyOf ?? oneOf ?? allOf ?? []].flat();
  const others = choices.filter((choice) => asMap(choice).type !== 'null');
  const inner = others.length === 1 && !('const' in asMap(others[0])) ? others[0] : targetOf($ref, root);
  if (inner !== undefined)
    return {
      ...unwrapped(inner, root, left - 1),
      ...own,
      ...(others.length < choices.length && { nullable: true }),
    };
  const types = [part.type ?? []].flat().filter((type) => type !== 'null');
  const isOrNull = Array.isArray(part.type) && part.type.includes('null') && types.length === 1;
  return isOrNull ? { ...part, type: types[0] as Json, nullable: true } : part;
}
