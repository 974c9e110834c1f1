import {
  elementOf,
  fairShare,
  type Json,
  type JsonObject,
  jsonBytes,
  type PortableSchema,
  pointerTo,
  truncate,
} from '@synod/contracts';

/** A value up to this size is never cut, so ids, names and instructions stay whole. */
const LEAST_BYTES = 1200;
const MARK = '… (cut short)';

export interface Shortened {
  value: Json;
  /** JSON pointers to what is cut short. */
  parts: string[];
}

/**
 * A value in about `room` bytes that still matches its schema. The longest parts give way first: a text loses its
 * end, a long list its last entries, and an object of the user's own with very many keys becomes a preview.
 */
export function shortened(whole: Json, wholeSchema: PortableSchema, room: number): Shortened {
  const parts: string[] = [];

  function fit(value: Json, schema: PortableSchema | undefined, bytes: number, path: string[]): Json {
    if (typeof value !== 'string' && (typeof value !== 'object' || value === null)) return value;
    if (jsonBytes(value) <= Math.max(bytes, LEAST_BYTES)) return value;
    if (typeof value === 'string') {
      parts.push(pointerTo(path));
      return startOf(value, Math.max(bytes, LEAST_BYTES)) + MARK;
    }
    return Array.isArray(value) ? fitList(value, schema, bytes, path) : fitObject(value, schema, bytes, path);
  }

  function fitList(list: Json[], schema: PortableSchema | undefined, bytes: number, path: string[]): Json[] {
    const sizes = list.map((entry) => jsonBytes(entry) + 1);
    let left = bytes;
    const kept = list.filter((_, at) => {
      left -= Math.min(sizes[at] as number, 2 * LEAST_BYTES);
      return left >= 0 || at === 0;
    });
    if (kept.length < list.length) parts.push(pointerTo(path));
    const share = fairShare(sizes.slice(0, kept.length), bytes);
    return kept.map((entry, at) => fit(entry, schema && elementOf(schema), share, [...path, String(at)]));
  }

  function fitObject(
    object: JsonObject,
    schema: PortableSchema | undefined,
    bytes: number,
    path: string[],
  ): JsonObject {
    const entries = Object.entries(object);
    const share = fairShare(
      entries.map(([, inner]) => jsonBytes(inner)),
      bytes - jsonBytes(Object.keys(object)) - entries.length,
    );
    const isFree = !schema || !(schema.properties || schema.additionalProperties || schema.anyOf);
    const isCrowded = share < LEAST_BYTES || share === Number.POSITIVE_INFINITY;
    if (isFree && isCrowded) {
      parts.push(pointerTo(path));
      return truncate(object, Math.max(bytes, LEAST_BYTES));
    }
    // Which of several shapes it has is not known, so all that it holds keeps its keys too.
    const schemaOf = (key: string): PortableSchema | undefined =>
      schema?.anyOf ? schema : schema?.properties?.[key] || schema?.additionalProperties || undefined;
    return Object.fromEntries(
      entries.map(([key, inner]) => [key, fit(inner, schemaOf(key), share, [...path, key])]),
    );
  }

  return { value: fit(whole, wholeSchema, room, []), parts };
}

function startOf(text: string, bytes: number): string {
  let start = text.slice(0, bytes);
  for (let size = jsonBytes(start); size > bytes; size = jsonBytes(start))
    start = start.slice(0, Math.floor((start.length * bytes) / size));
  return start.replace(/\p{Cs}$/u, '');
}
