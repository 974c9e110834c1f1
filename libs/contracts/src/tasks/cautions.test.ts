import { expect, test } from 'vitest';
import { denialCures, riskInWords } from './cautions.ts';

test.each([
  [[], []],
  [['example.com:443', '[::1]:80'], ['allow_hosts']],
  [['/etc/a'], ['allow_write']],
  [
    ['/etc/a', 'example.com:443'],
    ['allow_hosts', 'allow_write'],
  ],
])('the denials %j are cured by %j', (denials, settings) => {
  expect(denialCures(denials)).toEqual(settings.map((setting) => expect.stringContaining(setting)));
});

test('a risk is said in words, and an unknown one is not lost', () => {
  expect(riskInWords('not_sandboxed')).toMatch(/inside its folder.*strict/);
  expect(riskInWords('from_a_newer_runner')).toBe('from_a_newer_runner');
});
