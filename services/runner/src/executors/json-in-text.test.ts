import { stringifyJson } from '@synod/contracts';
import { fuzzing } from '@synod/tests/fuzz';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { jsonIn } from './json-in-text.ts';
import { matcherOf } from './output-schema.ts';

const schema = { type: 'object', required: ['ok'], properties: { ok: { type: 'boolean' } } };
const fits = matcherOf(schema);
const fence = (language, code) => `\n\`\`\`${language}\n${code}\n\`\`\`\n`;
const ANSWER = '{"ok": true}';

test.each([
  ['alone', ` ${ANSWER}\n`],
  ['between braces in prose', `I read {a, b}. So ${ANSWER}, unless {c} or [1] says more.`],
  ['before a block of code', `${fence('json', ANSWER)}The fix:${fence('ts', 'if (a) { b({}); }')}`],
  ['before other JSON', `${ANSWER}\nThe config was${fence('json', '{"port": 80, "hosts": ["a", "b"]}')}`],
  ['after a draft', `First I thought {"ok": false}. But now:${fence('JSON', '{\r\n "ok": true\r\n}')}`],
  ['before a wrong form', `${ANSWER} in the form {"ok": "boolean"}`],
  ['after a brace that never closes', `In "function f() {" it starts. ${ANSWER}`],
  ['after a string that never closes', `It printed {"cut off ${ANSWER}`],
  ['in brackets', `[${ANSWER} is my answer]`],
  ['in doubled braces', `{${ANSWER}}`],
  ['after a label', `My "answer": \`${ANSWER}\``],
])('an answer is found %s', (_, text) => {
  expect(jsonIn(text, fits)).toEqual({ ok: true });
});

test('braces, fences and JSON in its strings belong to the answer', () => {
  const value = { ok: true, why: `} { \\" ${fence('json', '{"ok": false}')}` };
  expect(jsonIn(`So: ${JSON.stringify(value)} }`, fits)).toEqual(value);
});

test('a part of a wrong or broken answer does not pass for the whole', () => {
  const wrong = { ok: 'no', earlier: { ok: true } };
  expect(jsonIn(`With {"a": 1} it is ${JSON.stringify(wrong)}, not {"b": 2}.`, fits)).toEqual(wrong);
  expect(jsonIn(`{"ok": false, "checks": [${ANSWER}],}`, fits)).toBeUndefined();
  expect(jsonIn(`{"ok": false, // but\n  "earlier": ${ANSWER}}`, fits)).toBeUndefined();
});

test('empty braces are the answer only on a line of their own, or when there is nothing else', () => {
  const anything = () => true;
  expect(jsonIn(`${ANSWER} The catch {} hides it.`, anything)).toEqual({ ok: true });
  expect(jsonIn(`Not ${ANSWER} but${fence('json', '{}')}`, anything)).toEqual({});
  expect(jsonIn('Nothing to add: {}.', anything)).toEqual({});
  expect(jsonIn('No idea.', anything)).toBeUndefined();
});

test('schemas that only compile apart are each held to', () => {
  const referring = { $defs: { flag: schema }, $ref: '#/$defs/flag' };
  const both = matcherOf({ type: 'object', allOf: [referring, { required: ['why'] }] });
  expect([{ ok: true, why: 1 }, { ok: true }, { why: 1 }].map(both)).toEqual([true, false, false]);
});

test('whatever stands on the lines around an answer, it is found', { timeout: 0 }, () => {
  const piece = fc.constantFrom(...'{}[]",:\\ \n1a', '```', '{"a":', 'true');
  const noise = fc.array(piece, { maxLength: 40 }).map((pieces) => pieces.join(''));
  const property = fc.property(noise, fc.jsonValue(), noise, (before, more, after) => {
    const answer = stringifyJson({ ok: true, more }, 1);
    expect(jsonIn(`${before}\nAnswer: ${answer}\n${after}`, fits)).toEqual(JSON.parse(answer));
  });
  fc.assert(property, fuzzing(500));
});

// A search that started over at each bracket would take hours on these.
test.each(['[', '{"a":', '["[', '{"\\"', '[1,', '{} ', ' '])(
  'a million characters of %j hide no answer',
  (unit) => {
    const flood = unit.repeat(500_000 / unit.length);
    expect(jsonIn(`${flood}\nSo ${ANSWER} it is.\n${flood}`, fits)).toEqual({ ok: true });
  },
);
