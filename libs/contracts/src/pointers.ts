import { isJsonObject, type Json } from './json.ts';

/** A JSON pointer to the keys of a path that are defined. */
export function pointerTo(path: readonly (string | number | undefined)[]): string {
  return path
    .map((key) => (key === undefined ? '' : `/${String(key).replaceAll('~', '~0').replaceAll('/', '~1')}`))
    .join('');
}

/** The path of a JSON pointer, which may lack its first slash. */
export function keysOf(pointer: string): string[] {
  if (pointer === '') return [];
  return pointer
    .replace(/^\//, '')
    .split('/')
    .map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
}

/** What a value has at a path, unless a key on the way is `hidden`. */
export function valueAt(value: Json, path: string[], hidden?: readonly string[]): Json | undefined {
  let found: Json | undefined = value;
  for (const key of path) {
    if (Array.isArray(found)) found = /^\d+$/.test(key) ? found[Number(key)] : undefined;
    else
      found =
        isJsonObject(found) && Object.hasOwn(found, key) && !hidden?.includes(key) ? found[key] : undefined;
  }
  return found;
}
