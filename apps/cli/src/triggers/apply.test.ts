import { expect, test } from 'vitest';
import { triggersIn } from './apply.ts';

const one = (key) =>
  `key: ${key}\nharness_id: report\nproject: shop\nref: 1.10\nschedule:\n  cron: 0 9 * * *\n`;
const read = (text) => triggersIn('file', text).entries.map(({ trigger }) => [trigger.key, trigger.ref]);
const listed = (key) => `- ${one(key).trimEnd().replaceAll('\n', '\n  ')}\n`;

test.each([
  ['documents', `---\n${one('007')}---\n${one('b')}---\n`],
  ['a list', listed('007') + listed('b')],
  ['a file from Windows', `\ufeff${listed('007')}---\n${one('b')}\n\n`.replaceAll('\n', '\r\n')],
])('triggers are read from %s, with bare numbers as they were written', (_form, text) => {
  expect(read(text)).toEqual([
    ['007', '1.10'],
    ['b', '1.10'],
  ]);
});

test.each([
  [`${one('a')}---\n${one('b').replace('cron', 'crn')}`, /^file:13:3: Unknown argument "schedule.crn"/],
  [`${one('a')}---\n${one('b').replace('0 9', '*/5 *')}`, /^file:13:\d+: /],
  [`${one('a')}input: { a: 1 }\n`, /^file:7:\d+: Wrong argument "input".* in YAML, quote/],
  ['# Nothing yet.\n', /^file:1:1: The document is empty/],
  ['[]', /^file:1:1: There is no trigger/],
])('a slip is told with its line (%#)', (text, message) =>
  expect(triggersIn('file', text).problems[0]).toMatch(message),
);
