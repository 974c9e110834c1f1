import { isJsonObject, type Json } from '@synod/contracts';
import { z } from 'zod';
import { isNodeType, nodeTypes } from '../nodes/node-types.ts';
import { holdsSchemas, holdsSchemasByName } from '../schema/parts.ts';
import { documentShape, edgeShape, nodeShape, policiesShape, roleShape } from './shape.ts';
import type { Located } from './yaml-reader.ts';

/** Gives the value of one spot in a document, knowing what is meant there. */
export type Reader = (located: Located) => Json;

export const asRead: Reader = ({ value }) => value;
const asText: Reader = ({ value, spelling }) => spelling ?? value;

/** Applies to each entry of a map or a list the reader for its key. A setting that is null is not set. */
export function each(readerFor: (key: string) => Reader): Reader {
  return ({ value, parts = new Map<string, Located>() }) => {
    if (Array.isArray(value)) return [...parts].map(([key, part]) => readerFor(key)(part));
    if (!isJsonObject(value)) return value;
    return Object.fromEntries(
      [...parts].map(([key, part]) => [key, part.value === null ? null : readerFor(key)(part)]),
    );
  };
}

const asTexts: Reader = (located) => (located.parts ? each(() => asText) : asText)(located);

const TEXT_KEYWORDS = new Set(['type', 'required', 'pattern', 'title', 'description', '$comment']);
const VALUE_KEYWORDS = new Set(['const', 'enum', 'default', 'examples']);

const asSchema: Reader = (located) => {
  if (!isJsonObject(located.value)) return each(() => asSchema)(located);
  const { type } = located.value;
  const isText = [type].flat().every((name) => name === 'string' || name === 'null' || name === null);
  const schema = each((keyword) => {
    if (TEXT_KEYWORDS.has(keyword)) return asTexts;
    if (VALUE_KEYWORDS.has(keyword)) return isText ? asTextsOrNull : asRead;
    if (holdsSchemasByName.has(keyword)) return each(() => asSchema);
    return holdsSchemas.has(keyword) ? asSchema : asRead;
  })(located);
  // Here null is a name, and not a setting that is left out.
  const nullType = type === null && located.parts?.get('type')?.spelling;
  return nullType ? { ...(schema as object), type: nullType } : schema;
};

/** `nullable` lets a string's `enum` list null. */
const asTextsOrNull: Reader = (located) => {
  if (Array.isArray(located.value)) return each(() => asTextsOrNull)(located);
  return located.value === null ? null : asText(located);
};

function readerOf(field: z.core.$ZodType | undefined): Reader {
  if (field instanceof z.ZodOptional) return readerOf(field.unwrap());
  if (field instanceof z.ZodPipe) return readerOf(field.out);
  if (field instanceof z.ZodString) return asText;
  if (field instanceof z.ZodArray) return each(() => readerOf(field.element));
  if (field instanceof z.ZodRecord) return each(() => readerOf(field.valueType));
  if (field instanceof z.ZodObject) return settings(field);
  if (!(field instanceof z.ZodUnion && field.options.some((option) => option instanceof z.ZodString)))
    return asRead;
  // Such a field takes `5` as well as "5". Leaving it so keeps an unchanged file equal to its stored version.
  return (located) =>
    located.value !== null && located.spelling === String(located.value) ? located.value : asText(located);
}

export function settings({ shape }: z.ZodObject, others: Record<string, Reader> = {}): Reader {
  return each((key) => {
    if (!Object.hasOwn(shape, key)) return asRead;
    return others[key] ?? (key.endsWith('schema') ? asSchema : readerOf(shape[key]));
  });
}

const asNode: Reader = (located) => {
  const type = located.parts?.get('type')?.value;
  return settings(nodeShape, { config: isNodeType(type) ? settings(nodeTypes[type].config) : asRead })(
    located,
  );
};

/**
 * A harness in which a bare `3.10`, `0022` or `True` is that text wherever text is meant. YAML reads them as
 * numbers and booleans, which would be written out again as `3.1`, `22` and `true`.
 */
export const asWritten: Reader = settings(documentShape, {
  roles: each(() => settings(roleShape)),
  nodes: each(() => asNode),
  edges: each(() => settings(edgeShape)),
  policies: settings(policiesShape),
});
