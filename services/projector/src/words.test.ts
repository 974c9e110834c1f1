import { expect, test } from 'vitest';
import { wordsOf } from './words.ts';

test.each([
  ['Bump shop-api to 4.17, then BUMP it', ['bump', 'shop', 'api', 'to', '4', '17', 'then', 'it']],
  ['Résumé Re\u0301sume\u0301 ＲＥＳＵＭＥ', ['resume']],
  ['修复bug 🔥', ['修', '复', 'bug', '🔥']],
  ['नमस्ते Привет', ['नमस्ते', 'привет']],
  ['"%" -- $', []],
])('the words of %j', (text, words) => {
  expect(wordsOf(text)).toEqual(words);
});
