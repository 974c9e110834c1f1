import { expect, test } from 'vitest';
import { contextOf, parseTraceparent } from './trace-context.ts';

const traceparent = `00-${'a'.repeat(32)}-${'b'.repeat(16)}-01`;
const entry = (key, length) => `${key}=`.padEnd(length, 'x');

test.each([
  ['ot=th:8,acme=1', 'ot=th:8,acme=1'],
  [`${entry('a', 255)},${entry('b', 256)},c=1`, `${entry('a', 255)},${entry('b', 256)}`],
  [`${entry('a', 256)},${entry('b', 256)}`, entry('a', 256)],
  [entry('a', 513), undefined],
  ['', undefined],
  [7, undefined],
])('a tracestate passes to the spans below, in whole entries and up to 512 characters: %#', (given, kept) => {
  expect(contextOf(parseTraceparent(traceparent, given), 'step').state).toBe(kept);
});

test('a tracestate without a valid traceparent is dropped', () => {
  expect(parseTraceparent('00-nonsense', 'acme=1')).toBeUndefined();
});
