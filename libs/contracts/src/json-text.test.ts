import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isLongInteger, parseJson, stringifyJson } from './json-text.ts';

test.each([
  ['1234567890123456789', '1234567890123456789'],
  ['-9007199254740992', '-9007199254740992'],
  ['9007199254740991', 9007199254740991],
  ['9'.repeat(400), '9'.repeat(400)],
  ['1e400', '1e400'],
  ['-1.5E+999', '-1.5E+999'],
  ['6.02e23', 6.02e23],
  ['0.30000000000000004', 0.30000000000000004],
  ['"1234567890123456789"', '1234567890123456789'],
])('%s is read as %j, wherever it stands', (text, value) => {
  expect(parseJson(text)).toBe(value);
  expect(parseJson(`{"a": [0, {"b":\n${text}}]}`)).toEqual({ a: [0, { b: value }] });
});

test('beside a long integer, all else is read as JSON.parse reads it', () => {
  const awkward = [
    '{"__proto__":{"a":1},"constructor":2,"$b.c":3,"":4,"isLosslessNumber":true}',
    '{"a":1,"a":null,"b":[],"b":{}}',
    '"\\u0000 \\ud800 \\" 1234567890123456789"',
  ];
  const texts = fc.oneof(fc.constantFrom(...awkward), fc.jsonValue().map(stringifyJson));
  const property = fc.property(texts, (text) => {
    const [id, rest] = parseJson(`[1234567890123456789,${text}]`);
    expect(JSON.stringify([id, rest])).toBe(JSON.stringify(['1234567890123456789', JSON.parse(text)]));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test('a large double is still a number after it is sent on', () => {
  const text = '{"a":[1e+20,-6.02e+23],"isLosslessNumber":true,"b":{"isLosslessNumber":true},"__proto__":1}';
  expect(stringifyJson(parseJson(text))).toBe(text);
});

test('nesting past every limit does not overflow the stack', () => {
  expect(parseJson(`[1e400,${'['.repeat(100_000)}${']'.repeat(100_000)}]`)).toHaveLength(2);
});

test.each([
  '9007199254740991',
  '01234567890123456789',
  '1234567890123456789.0',
  ' 1234567890123456789',
  1e20,
])('%j is no long integer', (value) => expect(isLongInteger(value)).toBe(false));
