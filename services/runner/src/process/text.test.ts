import { Redactor } from '@synod/contracts';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LineSplitter } from './lines.ts';
import { Tail } from './tail.ts';

const seeded = { seed: 4, numRuns: 1000 };
const textOf = (letters, lengths) => fc.string({ unit: fc.constantFrom(...letters), ...lengths });

test('redaction does not depend on where the text was cut, even when secrets overlap', () => {
  const secrets = fc.array(textOf('ab', { minLength: 8, maxLength: 11 }), { minLength: 1, maxLength: 8 });
  const pieces = fc.array(textOf('ab', { maxLength: 12 }), { maxLength: 40, size: 'max' });
  const property = fc.property(secrets, pieces, (known, parts) => {
    const redactor = new Redactor(known);
    const stream = redactor.stream();
    const all = [...parts, ...known[0], ...parts];
    const streamed = all.map(stream.push).join('') + stream.end();
    expect(streamed).toBe(redactor.text(all.join('')));
    expect(
      known.filter((secret) => streamed.split('[redacted]').some((rest) => rest.includes(secret))),
    ).toEqual([]);
  });
  fc.assert(property, seeded);
});

test('only what may become a secret is held back', () => {
  const stream = new Redactor(['sk-12345678']).stream();
  expect([stream.push('ready\n'), stream.push('key sk-12'), stream.push('x')]).toEqual([
    'ready\n',
    'key ',
    'sk-12x',
  ]);
});

test('a secret is found inside JSON text and JSON values, and a short value is left', () => {
  const secret = 'pa"ss\\word.*';
  const redactor = new Redactor([secret, '1', '']);
  expect(redactor.text(JSON.stringify({ secret, count: 1 }))).toBe('{"secret":"[redacted]","count":1}');
  expect(redactor.json({ [secret]: [`a ${secret}`, 1] })).toEqual({ '[redacted]': ['a [redacted]', 1] });
});

test('lines do not depend on where the text was cut, and a long one costs no other', () => {
  const property = fc.property(fc.array(textOf('abc\n')), (pieces) => {
    const splitter = new LineSplitter(5);
    const lines = pieces.join('').split('\n');
    if (lines.at(-1) === '') lines.pop();
    expect([...pieces.flatMap((piece) => splitter.push(piece)), ...splitter.end()]).toEqual(
      lines.map((line) => (line.length > 5 ? null : line)),
    );
  });
  fc.assert(property, seeded);
});

test('a tail keeps the end, and never half of a character', () => {
  const tail = new Tail(4);
  for (const piece of ['0123456789', '😀', 'abc']) tail.push(piece);
  expect([tail.text, tail.isCut]).toEqual(['abc', true]);
});
