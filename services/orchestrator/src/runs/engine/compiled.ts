import type { JsonObject } from '@synod/contracts';
import { compileHarness } from '@synod/harness';
import { LRUCache } from 'lru-cache';
import { behavioursOf } from '../nodes/node-types.ts';
import type { Run } from '../state.ts';

type Compiled = Pick<Run, 'harness' | 'behaviours'>;

const harnesses = new LRUCache<string, Compiled>({
  max: 500,
  maxSize: 16 * 1024 * 1024,
  sizeCalculation: (_harness, text) => text.length,
});

/** Compiling costs far more than a step, so all runs of one document share the result. */
export function compiled(document: JsonObject): Compiled {
  const text = JSON.stringify(document);
  const known = harnesses.get(text);
  if (known) return known;
  const harness = compileHarness(document);
  const made = { harness, behaviours: behavioursOf(harness) };
  harnesses.set(text, made);
  return made;
}
