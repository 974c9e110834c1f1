import { expect, test } from 'vitest';
import { costSoFar } from '../cost.ts';
import { compileSchema, SchemaError } from './schema.ts';

const paths = (schema, value) =>
  compileSchema(schema)
    .check(value)
    .map(({ path }) => path);

test('every violation is reported with its path', () => {
  const schema = {
    required: ['a/b'],
    additionalProperties: false,
    properties: { tags: { items: { enum: ['x', 'y'] } } },
  };
  expect(compileSchema(schema).check({ tags: ['x', 'z'], extra: 1 })).toEqual([
    { path: '/a~1b', message: 'is required' },
    { path: '/extra', message: 'is not allowed' },
    { path: '/tags/1', message: 'must be one of "x", "y"' },
  ]);
});

test('the list of violations is bounded', () => {
  expect(paths({ items: { type: 'string' } }, Array(1000).fill(0))).toHaveLength(20);
});

test('a schema is read in the dialect that it names', () => {
  const tuple = [{ type: 'string' }];
  expect(paths({ prefixItems: tuple }, [1])).toEqual(['/0']);
  expect(paths({ $schema: 'https://json-schema.org/draft/2020-12/schema', prefixItems: tuple }, [1])).toEqual(
    ['/0'],
  );
  expect(paths({ $schema: 'http://json-schema.org/draft-07/schema#', items: tuple }, [1])).toEqual(['/0']);
});

test('common formats are checked, and others are notes', () => {
  const schema = { properties: { a: { format: 'email' }, b: { format: 'date' }, c: { format: 'mood' } } };
  expect(paths(schema, { a: 'nobody', b: '2024-02-30', c: 'x' })).toEqual(['/a', '/b']);
  expect(paths(schema, { a: 'a@example.com', b: '2024-02-29' })).toEqual([]);
});

test('each pattern is its own, and none backtracks', () => {
  const schema = { properties: { a: { pattern: '^(a+)+$' }, b: { pattern: '^\\u0062' } } };
  expect(paths(schema, { a: `${'a'.repeat(5000)}!`, b: 'bc' })).toEqual(['/a']);
});

test('schemas with the same $id do not meet', () => {
  const $id = 'https://example.com/shared';
  expect(paths({ $id, type: 'string' }, 1)).toEqual(['/']);
  expect(paths({ $id, type: 'number' }, 1)).toEqual([]);
  expect(() => compileSchema({ $ref: $id })).toThrow(SchemaError);
});

test('a value is neither coerced nor filled in', () => {
  const value = { n: '1' };
  expect(paths({ properties: { n: { type: 'number' }, d: { default: 1 } } }, value)).toEqual(['/n']);
  expect(value).toEqual({ n: '1' });
});

test('only own properties count, whatever their names', () => {
  expect(paths({ required: ['constructor'], properties: { toString: { type: 'string' } } }, {})).toEqual([
    '/constructor',
  ]);
  expect(paths({ const: { a: 1 } }, { valueOf: 1 })).toEqual(['/']);
  expect(
    paths({ uniqueItems: true }, [
      { valueOf: 1, b: 2 },
      { b: 2, valueOf: 1 },
    ]),
  ).toEqual(['/']);
});

test('a long list is checked for duplicates in one pass', () => {
  const list = Array.from({ length: 50_000 }, (_, id) => ({ id }));
  expect(paths({ uniqueItems: true }, list)).toEqual([]);
});

test('a schema may refer to its own parts', () => {
  const schema = {
    $defs: { n: { type: 'number' } },
    properties: { n: { $ref: '#/$defs/n' }, next: { $ref: '#' } },
  };
  expect(paths(schema, { next: { n: 'x' } })).toEqual(['/next/n']);
});

test.each([
  { type: 'strng' },
  { required: 'a' },
  { pattern: '(?<=a' },
  { $ref: '#' },
  { $ref: '#/$defs/absent' },
  { $async: true },
  { $schema: 'http://json-schema.org/draft-03/schema#' },
  { properties: { a: 'string' } },
  { multipleOf: 0 },
  { $ref: '#/components/a', components: { a: { type: 'strng' } } },
])('%j does not compile', (schema) => {
  expect(() => compileSchema(schema)).toThrow(SchemaError);
});

test('references that multiply fail instead of hanging, and spoil no later check', () => {
  const twice = (level) => ({ allOf: Array(2).fill({ $ref: `#/$defs/${level + 1}` }) });
  const $defs = { ...Array.from({ length: 50 }, (_, level) => twice(level)), 50: { type: 'number' } };
  const schema = compileSchema({
    $defs,
    properties: { a: { $ref: '#/$defs/0' }, b: { $ref: '#/$defs/50' } },
  });
  expect(schema.check({ a: 1 })).toEqual([{ path: '/', message: expect.stringContaining('too long') }]);
  expect(schema.check({ b: 1 })).toEqual([]);
});

test('properties that a reference checks count as evaluated', () => {
  const $defs = { base: { properties: { a: true } } };
  expect(paths({ $defs, $ref: '#/$defs/base', unevaluatedProperties: false }, { a: 1, b: 2 })).toEqual([
    '/b',
  ]);
});

const rows = Array.from({ length: 40_000 }, (_, id) => ({ id, name: 'x' }));
const words = Array.from({ length: 200 }, (_, at) => `w${at}`);
const table = Object.fromEntries(rows.map(({ id }) => [`k${id}`, id]));
const noise = Array.from({ length: 1_000_000 }, (_, at) => (Math.sin(at * at) > 0 ? 'a' : 'b')).join('');
const often = (part) => ({ allOf: Array(100).fill(part) });
const only = (value) => ({ const: value });

test.each([
  ['base64', { pattern: '^(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==)?$', maxLength: 2e6 }, noise],
  ['long lines', { items: { pattern: '^.{1,1000}$' } }, Array(1000).fill('a'.repeat(990))],
  [
    'fields with a bound each',
    { prefixItems: words.slice(0, 20).map((_, at) => ({ pattern: `^.{1,${980 + at}}$` })) },
    Array(20).fill('a'.repeat(980)),
  ],
  ['small numbers', { items: { type: 'integer', minimum: 0, maximum: 9 } }, Array(500_000).fill(1)],
  ['prices', { items: { multipleOf: 0.01 } }, rows.map(({ id }) => id / 100)],
  [
    'long integers',
    { items: { type: 'integer', format: 'int64' } },
    Array(50_000).fill('1234567890123456789'),
  ],
  ['a long enum', { items: { enum: words } }, Array(200_000).fill('w7')],
  ['a oneOf of constants', { items: { oneOf: words.map(only) } }, Array(100_000).fill('w7')],
  ['a map', { propertyNames: { pattern: '^k\\d+$' }, additionalProperties: { type: 'number' } }, table],
  [
    'a tagged union',
    {
      items: {
        oneOf: words.map((word) => ({
          properties: { kind: only(word), [word]: { type: 'number' } },
          required: ['kind', word],
          additionalProperties: false,
        })),
      },
    },
    Array(30_000).fill({ kind: 'w3', w3: 1 }),
  ],
])('a large value of an ordinary kind is checked: %s', (_what, schema, value) => {
  expect(paths(schema, value)).toEqual([]);
});

test('a check costs the same whatever ran before', () => {
  const { check } = compileSchema({ pattern: 'a[ab]{5}c' });
  const costs = [1, 2].map(() => {
    const before = costSoFar();
    check(noise.slice(0, 1000));
    return costSoFar() - before;
  });
  expect(costs[0]).toBeGreaterThan(1000);
  expect(costs[1]).toBe(costs[0]);
});

test('values that only look alike are not duplicates', () => {
  const list = [
    1,
    '1',
    [1],
    ['1'],
    [1, 2],
    ['1,2'],
    [[1], 2],
    { a: 1 },
    { a: '1' },
    null,
    'null',
    [],
    {},
    '',
  ];
  expect(paths({ uniqueItems: true }, list)).toEqual([]);
  expect(paths({ items: { enum: list } }, [...structuredClone(list), [2]])).toEqual([`/${list.length}`]);
});

test.each([
  [
    'many parts on many elements',
    { items: { allOf: Array(500).fill({ type: 'number' }) } },
    Array(50_000).fill(1),
  ],
  ['a pattern with a new state at each character', { pattern: 'a[ab]{200}[cd]' }, noise],
  ['many patterns on a long text', often({ pattern: '^[ab]*$' }), noise],
  [
    'a wide oneOf on many objects',
    { items: { oneOf: [...words.map((word) => ({ required: [word] })), true] } },
    rows,
  ],
  ['many failing choices', { items: { oneOf: [...words.map(only), false] } }, Array(100_000).fill('w0')],
  ['many lengths of a long text', often({ maxLength: 2e6 }), noise],
  ['many formats of a long text', often({ format: 'json-pointer' }), noise],
  ['many counts of a large object', often({ maxProperties: 1e6 }), table],
  ['many comparisons of a large object', often({ not: { enum: [{}] } }), table],
  ['many searches for duplicates', often({ uniqueItems: true }), rows],
  [
    'many names on many objects',
    { items: { required: words } },
    Array(20_000).fill(Object.fromEntries(words.map((word) => [word, 1]))),
  ],
  ['very many digits', { minimum: 0 }, '9'.repeat(1_000_000)],
])('a check with %s stops at a limit', (_what, schema, value) => {
  expect(compileSchema(schema).check(value)).toEqual([
    { path: '/', message: expect.stringContaining('schema_cost') },
  ]);
});

test('an ordinary schema checks the largest payload', () => {
  const items = {
    required: ['id'],
    properties: { id: { anyOf: [{ type: 'null' }, { pattern: '^\\w{1,64}$' }] } },
  };
  expect(
    paths({ items: { $ref: '#/$defs/items' }, $defs: { items } }, Array(80_000).fill({ id: 'abc' })),
  ).toEqual([]);
});

test.each(['oneOf', 'anyOf'])('a %s of labelled constants is read as an enum', (keyword) => {
  const { check } = compileSchema({
    items: { [keyword]: [{ const: 'a', title: 'A' }, { const: { b: 1 } }] },
  });
  expect(check(['a', { b: 1 }, 'c'])).toEqual([{ path: '/2', message: 'must be one of "a", {"b":1}' }]);
  const narrowed = compileSchema({ [keyword]: [{ const: 'a', type: 'number' }, { const: 'b' }] });
  expect(narrowed.check('a').at(-1).message).toContain(keyword);
});

test('a constant that a oneOf lists twice matches twice, and so is refused', () => {
  expect(compileSchema({ oneOf: [only('a'), only('a')] }).check('a')).toHaveLength(1);
});

test('a long key is cut short in a path', () => {
  const [path] = paths({ additionalProperties: { items: false } }, { [noise]: [1] });
  expect(path).toMatch(/^\/[ab]{1000}…\/0$/);
});

test('a tagged union tells only what is wrong with the choice that was meant', () => {
  const $defs = {
    cat: { properties: { kind: only('cat') }, required: ['lives'] },
    dog: { properties: { kind: only('dog') }, required: ['bark'] },
  };
  const { check } = compileSchema({ $defs, oneOf: [{ $ref: '#/$defs/cat' }, { $ref: '#/$defs/dog' }] });
  expect(check({ kind: 'dog' })).toEqual([{ path: '/bark', message: 'is required' }]);
  expect(check({ kind: 'cow' })).toEqual([{ path: '/kind', message: 'must be one of "cat", "dog"' }]);
  expect(check({ lives: 9 })).toEqual([]);
});
