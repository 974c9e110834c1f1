import { asMap, isJsonObject, type Json, type JsonObject, keysOf } from '@synod/contracts';
import { asList } from './outline.ts';
import { ELEMENT, type Field } from './uses.ts';

/** A schema may refer to itself without end, and a warning is not worth much time. Past these, nothing is known. */
const LOOKS_PER_DOCUMENT = 200_000;
const MAX_DEPTH = 64;

const EMBEDDED = '\0embedded';
const PARTIAL = '\0partial';

/** An author's schema as a part of a larger one. Its `$ref`s stay relative to itself. */
export function embedded(schema: Json | undefined): JsonObject {
  return { [EMBEDDED]: asMap(schema) };
}

/** The schema of an object that has these properties among others. */
export function partial(properties: JsonObject): JsonObject {
  return { type: 'object', properties, [PARTIAL]: true };
}

/** Everything that a field can be: one of these values, or any value of these types. */
export interface Range {
  values: Json[];
  types: Json[];
}

export interface Keys {
  listed: string[];
  /** Whether the schemas mean to list them all. */
  isWhole: boolean;
}

/** How to sum up what the schemas of one field say. Undefined stands for nothing known. */
interface Summary<Known> {
  own(schema: JsonObject): Known | undefined;
  /** Of schemas that all hold. */
  all(each: Known[]): Known | undefined;
  /** Of schemas of which one holds. */
  any(each: (Known | undefined)[]): Known | undefined;
}

const range: Summary<Range> = {
  own(schema) {
    if (Array.isArray(schema.enum)) return { values: schema.enum, types: [] };
    if (schema.const !== undefined) return { values: [schema.const], types: [] };
    return schema.type === undefined ? undefined : { values: [], types: [schema.type].flat() };
  },
  all: (each) => each.find(({ types }) => types.length === 0) ?? each[0],
  any: (each) =>
    each.every((one) => one !== undefined)
      ? { values: each.flatMap(({ values }) => values), types: each.flatMap(({ types }) => types) }
      : undefined,
};

const keys: Summary<Keys> = {
  own(schema) {
    const { properties, required, additionalProperties, patternProperties } = schema;
    const named = Object.keys(asMap(properties));
    const listed = [...named, ...asList(required).map(String)];
    const takesMore =
      schema[PARTIAL] || isJsonObject(additionalProperties) || additionalProperties || patternProperties;
    return { listed, isWhole: !takesMore && (named.length > 0 || additionalProperties === false) };
  },
  all: (each) => ({
    listed: each.flatMap(({ listed }) => listed),
    isWhole: each.some(({ isWhole }) => isWhole),
  }),
  any: (each) => ({
    listed: each.flatMap((one) => one?.listed ?? []),
    isWhole: each.every((one) => one?.isWhole),
  }),
};

function propertyOf(map: Json | undefined, key: string): Json | undefined {
  return isJsonObject(map) && Object.hasOwn(map, key) ? map[key] : undefined;
}

function referredTo(root: JsonObject, reference: Json | undefined): Json | undefined {
  if (typeof reference !== 'string' || !/^#(\/|$)/.test(reference)) return undefined;
  return keysOf(reference.slice(1)).reduce<Json | undefined>(propertyOf, root);
}

function schemaUnder(schema: JsonObject, key: Field[number]): Json | undefined {
  if (key !== ELEMENT) return propertyOf(schema.properties, key);
  return schema.prefixItems ? undefined : schema.items;
}

/** Reads from a JSON Schema what a field can be, through `$ref`, `allOf`, `anyOf` and `oneOf`. */
export class SchemaLookup {
  private looksLeft = LOOKS_PER_DOCUMENT;

  constructor(private readonly schema: JsonObject) {}

  rangeOf(field: Field): Range | undefined {
    return this.sumUp(range, field);
  }

  keysOf(field: Field): Keys | undefined {
    return this.sumUp(keys, field);
  }

  private sumUp<Known extends Range | Keys>(summary: Summary<Known>, field: Field): Known | undefined {
    let isCutShort = false;
    const look = (
      schema: Json | undefined,
      root: JsonObject,
      at: number,
      depth: number,
    ): Known | undefined => {
      if (!isJsonObject(schema)) return undefined;
      isCutShort ||= --this.looksLeft < 0 || depth > MAX_DEPTH;
      if (isCutShort) return undefined;
      const inner = schema[EMBEDDED];
      if (isJsonObject(inner)) return look(inner, inner, at, depth + 1);
      const next = (part: Json | undefined, to = at): Known | undefined => look(part, root, to, depth + 1);
      const key = field[at];
      const own = key === undefined ? summary.own(schema) : next(schemaUnder(schema, key), at + 1);
      if (own && key === undefined) this.looksLeft -= Object.values(own).flat().length;
      // Generators write an optional field as a choice between its type and null.
      const choices = [schema.anyOf, schema.oneOf]
        .map((list) => asList(list).filter((part) => asMap(part).type !== 'null'))
        .filter((list) => list.length > 0);
      const parts = [referredTo(root, schema.$ref), ...asList(schema.allOf)];
      const all = [
        own,
        ...parts.map((part) => next(part)),
        ...choices.map((list) => summary.any(list.map((part) => next(part)))),
      ];
      const known = all.filter((one) => one !== undefined);
      return known.length > 0 ? summary.all(known) : undefined;
    };
    const known = look(this.schema, this.schema, 0, 0);
    return isCutShort ? undefined : known;
  }
}
