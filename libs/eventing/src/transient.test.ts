import fc from 'fast-check';
import { expect, test } from 'vitest';
import { TransientMap, TransientSet } from './transient.ts';

test('a transient map holds what a Map would, in the same order', () => {
  const change = fc.tuple(fc.boolean(), fc.nat(12), fc.nat());
  fc.assert(
    fc.property(fc.array(change, { minLength: 400, maxLength: 600 }), (changes) => {
      const [transient, plain] = [new TransientMap(), new Map()];
      for (const [isSet, key, value] of changes) {
        if (isSet) for (const map of [transient, plain]) map.set(key, value);
        else expect(transient.delete(key)).toBe(plain.delete(key));
      }
      expect([...transient.keys()]).toEqual([...plain.keys()]);
      expect([...transient.values()]).toEqual([...plain.values()]);
      expect(transient.size).toBe(plain.size);
    }),
    { seed: 1, numRuns: 20 },
  );
});

test('a walk meets each item that is still there once, however many are removed on the way', () => {
  const set = new TransientSet();
  for (let item = 0; item < 1000; item++) set.add(item);
  const met = [];
  for (const item of set) {
    met.push(item);
    set.delete(item);
    set.delete(item + 1);
  }
  expect(met).toEqual(Array.from({ length: 500 }, (_, index) => 2 * index));
  expect(set.size).toBe(0);
});
