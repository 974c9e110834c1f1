import fc from 'fast-check';
import { expect, test } from 'vitest';
import { jsonOf, markedJsonOf, readAround, unwritten, written } from './written.ts';

const LONG = 'é\t"—\ud800'.repeat(1000);

test('an answer is the same JSON at each stop, whichever of its parts are written', () => {
  const part = fc.record({
    value: fc.jsonValue({ stringUnit: 'binary' }),
    text: fc.constantFrom('\t', LONG),
  });
  const isSame = fc.property(fc.array(fc.tuple(part, fc.boolean())), (parts) => {
    const expected = JSON.stringify({ parts: parts.map(([one]) => one), last: '\t' });
    const answer = { parts: parts.map(([one, isWritten]) => (isWritten ? written(one) : one)), last: '\t' };
    const passedOn = readAround(markedJsonOf(readAround(markedJsonOf(answer))));
    expect(jsonOf(passedOn).toString()).toBe(expected);
    expect(JSON.stringify(passedOn)).toBe(expected);
    expect(unwritten(passedOn)).toEqual(JSON.parse(expected));
    expect(JSON.parse(markedJsonOf(passedOn).toString())).toEqual(JSON.parse(expected));
  });
  fc.assert(isSame, { seed: 1 });
});

test('a part that holds a written one is passed on whole', () => {
  const answer = { outer: written({ inner: written({ LONG }) }) };
  expect(unwritten(readAround(markedJsonOf(answer)))).toEqual({ outer: { inner: { LONG } } });
});
