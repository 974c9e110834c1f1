import { expect, test } from 'vitest';
import { withOptions } from './url-options.ts';

const ours = 'journal=true&socketTimeoutMS=5000';

test.each([
  ['mongodb://a,b', `mongodb://a,b/?${ours}`, []],
  [
    'mongodb+srv://u:p%3F@a/db?authSource=a%20b+c',
    `mongodb+srv://u:p%3F@a/db?authSource=a%20b+c&${ours}`,
    [],
  ],
  ['mongodb://a/?journal=true', `mongodb://a/?${ours}`, []],
  ['mongodb://a/?JOURNAL=false&socketTimeoutMS=10', `mongodb://a/?${ours}`, ['journal', 'socketTimeoutMS']],
  ['mongodb://a/?j=false&socketTimeoutMS=soon', `mongodb://a/?${ours}`, ['journal', 'socketTimeoutMS']],
  ['mongodb://a/?sockettimeoutms=9000', 'mongodb://a/?journal=true&socketTimeoutMS=9000', []],
  ['mongodb://a/?socketTimeoutMS=0', 'mongodb://a/?journal=true&socketTimeoutMS=0', []],
  ['mongodb://a/?timeoutMS=9000', 'mongodb://a/?journal=true&socketTimeoutMS=9000', []],
])('%s keeps what is safe, and names what is not', (given, url, overruled) => {
  expect(withOptions(given, { journal: 'true' }, { socketTimeoutMS: 5000 })).toEqual({ url, overruled });
});
