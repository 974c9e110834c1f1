import { expect, test } from 'vitest';
import { delayNamedIn } from './failure.ts';
import { isPlainSchema, isStrictSchema } from './output-schema.ts';

test.each([
  ['Please try again in 20.5s.', 20.5],
  ['Suggested retry after 400s.]', 400],
  ['Try again in 1m30s', 90],
  ['try again in 2 days 3 hours 1 minute.', 183_660],
  ['retry in 250ms', 0.25],
  ['Try again later.', undefined],
])('the delay in %j is read', (message, seconds) => {
  expect(delayNamedIn(message)).toBe(seconds);
});

const closed = (properties) => ({
  type: 'object',
  properties,
  required: Object.keys(properties),
  additionalProperties: false,
});

test.each([
  [closed({ format: { type: 'array', items: closed({ b: { type: ['string', 'null'] } }) } }), true, true],
  [{ ...closed({ a: { type: 'string' } }), required: [] }, true, false],
  [closed({ a: { type: 'object' } }), true, false],
  [closed({ a: {} }), true, false],
  [closed({ a: { $ref: '#' } }), false, false],
  [{ type: 'array', items: { type: 'string' } }, false, false],
  [{ ...closed({}), description: 'x'.repeat(200_000) }, false, false],
])('a CLI is handed only a schema that it takes: %#', (schema, isPlain, isStrict) => {
  expect([isPlainSchema(schema), isStrictSchema(schema)]).toEqual([isPlain, isStrict]);
});
