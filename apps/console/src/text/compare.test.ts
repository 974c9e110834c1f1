import { expect, test } from 'vitest';
import { compareLines } from './compare.ts';

const numbered = (length, word) => Array.from({ length }, (_, index) => `${word} ${index + 1}`).join('\n');
const changed = (lines) => lines.filter(({ kind }) => kind === 'added' || kind === 'removed');

test('one changed line of thirty is one line out and one in', () => {
  const text = numbered(30, 'line');
  expect(changed(compareLines(text, text.replace('line 17', 'other')))).toEqual([
    { kind: 'removed', text: 'line 17', before: 17 },
    { kind: 'added', text: 'other', after: 17 },
  ]);
  expect(compareLines(text, text)).toEqual([]);
});

test('long texts with nothing in common lose no line', () => {
  expect(changed(compareLines(numbered(1500, 'old'), numbered(1500, 'new')))).toHaveLength(3000);
});
