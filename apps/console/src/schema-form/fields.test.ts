import { expect, test } from 'vitest';
import { fieldsOf, readFields, readWhole } from './fields.ts';

const $defs = { tone: { enum: ['warm', 'cold'] }, loop: { $ref: '#/$defs/loop' } };
const read = (property, a, required = []) =>
  readFields(fieldsOf({ properties: { a: property }, required, $defs }), { a });

test.each([
  [{ type: 'string' }, ' 007 ', ' 007 '],
  [{ type: 'integer' }, '0', 0],
  [{ type: 'integer' }, '01234567890123456789', '1234567890123456789'],
  [{ type: 'number' }, '.5', 0.5],
  [{}, '[1234567890123456789]', ['1234567890123456789']],
  [{ type: ['string', 'null'] }, 'plain', 'plain'],
  [{ anyOf: [{ type: 'string' }, { type: 'null' }], default: null }, 'plain', 'plain'],
  [{ $ref: '#/$defs/loop' }, '1', 1],
  [{ type: 'boolean' }, 'false', false],
  [{ enum: [1, '1'] }, '"1"', '1'],
  [{ type: 'array', items: { type: 'string' } }, 'x\n\ny\n', ['x', 'y']],
  [{ type: 'array', items: { enum: ['x', 'y'] } }, '["y"]', ['y']],
  [{ type: 'object' }, '{"b": null}', { b: null }],
])('a field for %j reads %j as %j', (property, text, a) => expect(read(property, text)).toEqual({ a }));

test('an empty field is left out, unless it is required and has an empty value', () => {
  expect(read({ type: 'number' }, ' ')).toEqual({});
  expect(read({ type: 'array', items: { type: 'string' } }, '', ['a'])).toEqual({ a: [] });
  expect(read({ type: 'integer', nullable: true }, '', ['a'])).toEqual({ a: null });
});

test('a choice that is no longer offered is not sent', () => {
  const tone = { allOf: [{ $ref: '#/$defs/tone' }] };
  expect([read(tone, '"warm"'), read(tone, '"dry"')]).toEqual([{ a: 'warm' }, {}]);
  expect(read({ type: 'array', items: tone }, '["dry","cold"]')).toEqual({ a: ['cold'] });
  expect(read({ type: 'array', items: tone }, 'free text')).toEqual({});
});

test('a form left as it is gives the defaults', () => {
  const defaults = { text: 'x', flag: false, list: ['a', 'b'], number: 1.5 };
  const properties = {
    text: { type: 'string', default: defaults.text },
    flag: { type: 'boolean', default: defaults.flag },
    list: { type: 'array', items: { type: 'string' }, default: defaults.list },
    number: { type: 'number', default: defaults.number },
  };
  expect(readFields(fieldsOf({ properties }), {})).toEqual(defaults);
});

test('without properties there are no fields, and the whole must be an object', () => {
  expect(fieldsOf({ required: ['a'] })).toEqual([]);
  expect([readWhole('{"a": 1}'), readWhole('')]).toEqual([{ a: 1 }, {}]);
  for (const text of ['{', '[1]']) expect(() => readWhole(text)).toThrow(SyntaxError);
});
