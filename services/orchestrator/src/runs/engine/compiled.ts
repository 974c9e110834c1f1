import type { JsonObject } from '@synod/contracts';
import { compileHarness, type Harness } from '@synod/harness';
import { LRUCache } from 'lru-cache';

const harnesses = new LRUCache<string, Harness>({
  max: 500,
  maxSize: 16 * 1024 * 1024,
  sizeCalculation: (_harness, text) => text.length,
});

/** Compiling costs far more than a step, so all runs of one document share the result. */
export function compiled(document: JsonObject): Harness {
  const text = JSON.stringify(document);
  const harness = harnesses.get(text) ?? compileHarness(document);
  harnesses.set(text, harness);
  return harness;
}
