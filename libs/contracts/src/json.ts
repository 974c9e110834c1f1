import { z } from 'zod';

export type Json = null | boolean | number | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The value if it is an object, and otherwise an empty one. */
export function asMap(value: unknown): JsonObject {
  return isJsonObject(value) ? value : {};
}

// Both schemas hand a user's payload on untouched. Copying it key by key would lose `__proto__`.
export const jsonObject = z
  .custom<JsonObject>(isJsonObject, 'expected a JSON object')
  .meta({ type: 'object' });
export const jsonValue = z
  .custom<Json>((value) => value !== undefined, 'expected a JSON value')
  .meta({ type: ['object', 'array', 'string', 'number', 'boolean', 'null'] });

/** JSON text with sorted keys, so that equal values give equal digests. */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(value, (_key, inner: unknown) =>
    isJsonObject(inner)
      ? Object.fromEntries(Object.entries(inner).sort(([a], [b]) => (a < b ? -1 : 1)))
      : inner,
  );
}

/** Whether lists and objects nest deeper than `levels`. It looks no further, so any value is safe to ask about. */
export function nestsDeeperThan(value: unknown, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels === 0 || Object.values(value).some((inner) => nestsDeeperThan(inner, levels - 1));
}

/** JSON without the characters at which some line readers also split, such as Node 24's `readline`. */
export function jsonLine(value: object): string {
  const escaped = (character: string): string =>
    `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(value).replace(/[\u0085\u2028\u2029]/g, escaped);
}
