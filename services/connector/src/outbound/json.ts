import { type Json, limits, nestsDeeperThan, parseJson } from '@synod/contracts';

/** Undefined for text that is not JSON, or nests too deep to be walked. */
export function jsonIn(text: string): Json | undefined {
  try {
    const value = parseJson(text);
    return nestsDeeperThan(value, limits.nesting_levels.max) ? undefined : value;
  } catch {
    return undefined;
  }
}
