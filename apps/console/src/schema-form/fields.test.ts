import { expect, test } from 'vitest';
import { fieldsOf, readFields } from './fields.ts';

const read = (property, text) => readFields(fieldsOf({ properties: { a: property } }, 'Input'), [text]);

test.each([
  [{ type: 'string' }, ' 007 ', ' 007 '],
  [{ type: 'integer' }, '0', 0],
  [{ type: 'boolean' }, 'false', false],
  [{ enum: [1, '1'] }, '"1"', '1'],
  [{ type: 'array', items: { type: 'string' } }, 'x\n\ny\n', ['x', 'y']],
  [{ type: 'array', items: { enum: ['x', 'y'] } }, '["y"]', ['y']],
  [{ type: 'object' }, '{"b": null}', { b: null }],
])('a field for %j reads %j as %j', (property, text, a) => expect(read(property, text)).toEqual({ a }));

test('an empty field is left out, and malformed JSON throws', () => {
  expect(read({ type: 'number' }, ' ')).toEqual({});
  expect(() => read({}, '{')).toThrow(SyntaxError);
});

test('a form left as it is gives the defaults', () => {
  const defaults = { text: 'x', flag: false, list: ['a', 'b'], number: 1.5 };
  const properties = {
    text: { type: 'string', default: defaults.text },
    flag: { type: 'boolean', default: defaults.flag },
    list: { type: 'array', items: { type: 'string' }, default: defaults.list },
    number: { type: 'number', default: defaults.number },
  };
  const fields = fieldsOf({ properties }, 'Input');
  expect(
    readFields(
      fields,
      fields.map(({ initial }) => initial),
    ),
  ).toEqual(defaults);
});

test('without properties, the whole object is asked for as JSON', () => {
  const fields = fieldsOf(undefined, 'Input');
  expect([readFields(fields, ['{"a": 1}']), readFields(fields, [''])]).toEqual([{ a: 1 }, {}]);
});
