import { runInNewContext } from 'node:vm';
import { expect, test } from 'vitest';
import { withSharedShapes } from './shared-shapes.ts';

test('only a literal that begins with a spread and goes on is changed', () => {
  const kept = 'const { ...rest } = f({ ...a }, { b, ...a }, [...a, b], "{ ...a, b }", `{ ...a, b }`);';
  expect(withSharedShapes(kept)).toBe(kept);
  expect(withSharedShapes('f("é😀", { ...{ ...a, b }, c: { ...d, ...e } });')).toBe(
    'f("é😀", { ...null, ...{ ...null, ...a, b }, c: { ...null, ...d, ...e } });',
  );
});

test("the object stays the same, with a user's key __proto__ too", () => {
  const code = `JSON.stringify({ ...JSON.parse('{"b":1,"__proto__":{"x":1},"a":2}'), b: 3, c: 4 })`;
  expect(runInNewContext(withSharedShapes(code))).toBe('{"b":3,"__proto__":{"x":1},"a":2,"c":4}');
});
