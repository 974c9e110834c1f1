import fc from 'fast-check';
import { expect, test } from 'vitest';
import { jsonPage, truncate } from './truncation.ts';

const values = fc.jsonValue({ stringUnit: 'binary', maxDepth: 4 });

test('the pages of a value, joined, are its JSON text', () => {
  const property = fc.property(values, fc.integer({ min: 1, max: 30 }), (value, chars) => {
    let page = jsonPage(value, chars);
    let { text } = page;
    while (page.next) {
      page = jsonPage(value, chars, { from: page.next });
      text += page.text;
    }
    expect(text).toBe(JSON.stringify(value));
  });
  fc.assert(property, { numRuns: 500 });
});

test('a long key is split between pages, as a long text is', () => {
  const value = { ['K'.repeat(25)]: 1 };
  const first = jsonPage(value, 20);
  const second = jsonPage(value, 20, { from: first.next });
  expect([first.text, second]).toEqual([`{"${'K'.repeat(19)}`, { text: 'KKKKKK":1}' }]);
});

test('a preview shows no hidden key, and reads no further than it shows', () => {
  const value = {
    a: [{ secret: 1, b: 'x'.repeat(100) }],
    get rest() {
      return { toJSON: () => expect.unreachable() };
    },
  };
  expect(truncate(value, 50, ['secret'])).toEqual({ truncated: true, preview: '{"a":[{"b":"xx' });
});
