import { isUtf8 } from 'node:buffer';
import { isAbsolute, relative, sep } from 'node:path';

/**
 * A path relative to a workspace, with one character for each byte of its name.
 * File names need not be UTF-8, and this form loses nothing and sorts as git does.
 */
export type RawPath = string;

const PATHS_IN_A_MESSAGE = 5;
const BEYOND_ASCII = /[\x80-\xff]/;

export function toRaw(path: string): RawPath {
  return Buffer.from(path).toString('latin1');
}

/** The path as text, if it is UTF-8. */
export function toText(path: RawPath): string | undefined {
  const bytes = Buffer.from(path, 'latin1');
  return isUtf8(bytes) ? bytes.toString() : undefined;
}

export function shown(path: RawPath): string {
  return toText(path) ?? quoted(path);
}

/** Sorted, and each once. */
export function allShown(paths: RawPath[]): string[] {
  return [...new Set(paths)].sort().map(shown);
}

export function listed(paths: string[]): string {
  const more = paths.length - PATHS_IN_A_MESSAGE;
  return `${paths.slice(0, PATHS_IN_A_MESSAGE).join(', ')}${more > 0 ? ` and ${more} more` : ''}`;
}

/** In git's quoting, which is plain ASCII whatever the name holds. */
export function quoted(path: RawPath): string {
  return `"${path.replace(/[^ -~]|["\\]/g, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, '0')}`)}"`;
}

export function onDisk(root: string, path: RawPath): string | Buffer {
  if (!BEYOND_ASCII.test(path)) return `${root}/${path}`;
  return Buffer.concat([Buffer.from(`${root}/`), Buffer.from(path, 'latin1')]);
}

export function childOf(folder: RawPath, name: RawPath): RawPath {
  return folder === '' ? name : `${folder}/${name}`;
}

/** The folders above a path, outermost first. */
export function ancestorsOf(path: RawPath): RawPath[] {
  return [...path.matchAll(/\//g)].map((slash) => path.slice(0, slash.index));
}

/** Whether `path` is `folder` or lies below it. Both are absolute, with their links resolved. */
export function contains(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== '..' && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}
