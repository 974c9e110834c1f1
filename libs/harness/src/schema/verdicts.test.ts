import { Ajv } from 'ajv';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { readHarness } from '../validation/validate.ts';
import { compileSchema } from './schema.ts';

const passes = (schema, value) => compileSchema(schema).check(value).length === 0;
const draft = (number) => `http://json-schema.org/draft-0${number}/schema#`;

function expectVerdicts(_what, schema, good, bad) {
  expect(good.filter((value) => !passes(schema, value))).toEqual([]);
  expect(bad.filter((value) => passes(schema, value))).toEqual([]);
}

const LONG = '1234567890123456789';
const [INT64_MAX, INT64_END] = ['9223372036854775807', '9223372036854775808'];

test.each([
  ['is an integer', { type: 'integer' }, [LONG, `-${LONG}`], ['12', `0${LONG}`, `${LONG}.5`, '1e400']],
  ['is a number', { type: 'number' }, [LONG], ['1.5']],
  ['is a string too', { type: 'string', maxLength: 19, maximum: 5 }, [LONG], [`${LONG}0`]],
  [
    'is bounded exactly',
    { type: 'integer', maximum: INT64_MAX, maxLength: 1 },
    [INT64_MAX, 5],
    [INT64_END, 1e19],
  ],
  ['is bounded by a small number', { maximum: 100 }, [`-${LONG}`], [LONG]],
  ['is divided exactly', { multipleOf: 10 }, [`${LONG}0`], [LONG]],
  ['fits a format', { type: 'integer', format: 'int64' }, [INT64_MAX, `-${INT64_END}`], [INT64_END]],
  ['is one of two types', { oneOf: [{ type: 'integer' }, { type: 'string' }] }, [LONG], [null]],
  ['equals the same double', { enum: [1e20, '9007199254740992'] }, [`1${'0'.repeat(20)}`, 2 ** 53], [LONG]],
])('a long integer %s', expectVerdicts);

test.each([
  [
    'cents',
    { multipleOf: 0.01 },
    [145000.05, 0.07, -19.99, 0, 1e21, 98765432109876.53],
    [0.001, 1e-12, 0.1 + 0.2],
  ],
  ['a fraction', { multipleOf: 1.5 }, [4.5, 3e30], [35, 1e30]],
  ['a tiny step', { multipleOf: 1e-20 }, [1e308, 3e-20], [1.5e-20]],
  ['a large step', { multipleOf: 1e21 }, [0, 2e21], [1e20]],
])('multipleOf is exact for %s', expectVerdicts);

const tree = {
  $id: 'tree',
  $dynamicAnchor: 'node',
  properties: { name: true, children: { items: { $dynamicRef: '#node' } } },
};
const olderTree = {
  $id: 'tree',
  $recursiveAnchor: true,
  properties: { name: true, children: { items: { $recursiveRef: '#' } } },
};
const closedTrees = [[{ children: [{ name: 'a' }] }], [{ children: [{ nmae: 'a' }] }]];

test.each([
  [
    '$dynamicRef',
    { $dynamicAnchor: 'node', $ref: 'tree', unevaluatedProperties: false, $defs: { tree } },
    ...closedTrees,
  ],
  [
    '$recursiveRef',
    { $recursiveAnchor: true, $ref: 'tree', unevaluatedProperties: false, $defs: { olderTree } },
    ...closedTrees,
  ],
  [
    '$dynamicRef to a plain anchor',
    { items: { $dynamicRef: '#a' }, $defs: { a: { $anchor: 'a', type: 'null' } } },
    [[null]],
    [[1]],
  ],
  [
    'unevaluatedItems beside contains',
    { prefixItems: [true], contains: { type: 'string' }, unevaluatedItems: false },
    [[1, 'a', 'b']],
    [[1, 2, 'a']],
  ],
  [
    'unevaluatedItems after a choice',
    { anyOf: [{ prefixItems: [{ const: 1 }, true] }, true], unevaluatedItems: false },
    [[1, 5], []],
    [[2, 5]],
  ],
  [
    'unevaluatedProperties after a lone if',
    { if: { properties: { a: { const: 1 } } }, unevaluatedProperties: false },
    [{ a: 1 }],
    [{ a: 2 }],
  ],
  [
    'unevaluatedProperties beside a cousin',
    { allOf: [{ properties: { a: true } }, { unevaluatedProperties: false }] },
    [{}],
    [{ a: 1 }],
  ],
  ['an empty enum', { enum: [] }, [], [null]],
  [
    'a property named __proto__',
    JSON.parse('{"properties": {"__proto__": {"type": "null"}}}'),
    [{}],
    [JSON.parse('{"__proto__": 1}')],
  ],
  ['a pointer with escapes', { $ref: '#/$defs/a~1b%25', $defs: { 'a/b%': { type: 'null' } } }, [null], [1]],
  ['the long name of a Unicode class', { pattern: '^\\p{Letter}\\p{Script=Greek}$' }, ['éλ'], ['ée']],
])('%s has its standard meaning', expectVerdicts);

const ref = (name) => ({ $ref: `#/components/schemas/${name}` });
const pets = {
  Pet: {
    required: ['kind'],
    oneOf: [ref('Cat'), ref('Dog')],
    discriminator: { propertyName: 'kind', mapping: { hound: ref('Dog').$ref } },
  },
  Cat: { allOf: [ref('Pet'), { properties: { lives: { type: 'integer', format: 'int32' } } }] },
  Dog: { allOf: [ref('Pet'), { properties: { bark: { type: 'string' } } }] },
};
const DECIMAL = '^(?!^[-+.]*$)[+-]?0*\\d*\\.?\\d*$';

test.each([
  [
    'draft 4',
    {
      $schema: draft(4),
      id: 'http://example.com/a',
      items: [{ $ref: 'b' }],
      additionalItems: false,
      definitions: { b: { id: 'b', minimum: 0, exclusiveMinimum: true } },
    },
    [[1]],
    [[0], [1, 1]],
  ],
  [
    'draft 6',
    { $schema: draft(6), dependencies: { a: ['b'], c: { required: ['d'] } } },
    [{ a: 1, b: 1 }],
    [{ a: 1 }, { c: 1 }],
  ],
  ['draft 7, which has no later keywords', { $schema: draft(7), prefixItems: [false] }, [[1]], []],
  [
    '2019-09',
    { $schema: 'https://json-schema.org/draft/2019-09/schema', items: [true], unevaluatedItems: false },
    [[1]],
    [[1, 2]],
  ],
  ['OpenAPI, for null', { nullable: true, allOf: [{ type: 'string', enum: ['a'] }] }, ['a', null], ['b']],
  [
    'OpenAPI, for inheritance',
    { ...ref('Pet'), components: { schemas: pets } },
    [
      { kind: 'Cat', lives: 9 },
      { kind: 'hound', lives: 'x' },
    ],
    [{}, { kind: 'Cat', lives: 2 ** 31 }, { kind: 'hound', bark: 1 }, { kind: 'Cow' }],
  ],
  [
    'pydantic, for a decimal',
    { anyOf: [{ type: 'number' }, { type: 'string', pattern: DECIMAL }] },
    [1.5, '-0.50', '.5'],
    ['', '-.', 'a'],
  ],
  ['pydantic, for a time of day', { format: 'time' }, ['10:30:00', '10:30:00Z'], ['25:00:00']],
  ['pydantic, for a timedelta', { format: 'duration' }, ['PT1.5S', '-P1D'], ['1 day']],
])('a schema means what it does in %s', expectVerdicts);

describe.each(['draft-4', 'draft-7', 'draft-2020-12', 'openapi-3.0'])(
  'in %s, zod and its schema agree',
  (target) => {
    const samples = [
      ...[null, 0, 1, 0.07, 0.075, '', 'a', 'ada@example.com', '.ada@example.com', 'a..b@example.com'],
      ...[
        'example.com',
        '10:30',
        '2030-01-31T09:00',
        '2030-01-31T09:00:00Z',
        'P1D',
        'PT0.5S',
        '::1',
        '10.0.0.0/8',
      ],
      ...[
        '9b1deb4d-3b7d-4bad-9bdd-2b0d7b3dcb6d',
        ['a', 1],
        ['a', null],
        { kind: 'a', n: 1 },
        { kind: 'b' },
        { next: {} },
      ],
    ];
    const chain = z.strictObject({
      get next() {
        return chain.optional();
      },
    });
    test.each(
      Object.entries({
        email: z.email(),
        hostname: z.hostname(),
        uuid: z.uuid(),
        ipv6: z.ipv6(),
        cidr: z.cidrv4(),
        time: z.iso.time(),
        local: z.iso.datetime({ local: true }),
        duration: z.iso.duration(),
        cents: z.number().positive().multipleOf(0.01).nullable(),
        tuple: z.tuple([z.string(), z.int()]),
        union: z.discriminatedUnion('kind', [
          z.object({ kind: z.literal('a'), n: z.int() }),
          z.object({ kind: z.literal('b') }),
        ]),
        chain,
      }),
    )('on %s', (name, type) => {
      const schema = z.toJSONSchema(type, { target });
      const accepted = samples.filter((value) => type.safeParse(value).success);
      expectVerdicts(
        name,
        schema,
        accepted,
        samples.filter((value) => !accepted.includes(value)),
      );
    });
  },
);

const twice = { pattern: '^(.)\\1$' };

test.each([
  ['by itself', twice, ['aa', 'ab'], []],
  ['in part', { pattern: '^(?=.*\\d)[a-z\\d]+(?<!x)$' }, ['a1', 'a1x'], ['ab', 'A1']],
  ['under not', { not: twice }, ['ab'], [1]],
  ['in a oneOf', { oneOf: [twice, { maxLength: 2 }] }, ['ab'], []],
  // biome-ignore lint/suspicious/noThenProperty: It is a keyword of JSON Schema.
  ['in an if', { if: twice, then: { const: 'aa' }, else: { maxLength: 2 } }, ['aa', 'ab'], ['abc']],
  [
    'for keys',
    { patternProperties: { [twice.pattern]: false }, additionalProperties: true },
    [{ ab: 1 }],
    [],
  ],
])('a pattern that is skipped refuses nothing: %s', expectVerdicts);

test('a pattern that is skipped is a warning on its line, and what generators add is none', () => {
  const { errors, warnings } = readHarness(`key: a
nodes: { done: { type: end } }
input_schema:
  properties:
    price: { pattern: '${DECIMAL}', nullable: true, example: '1.5', id: Price }
    pair:
      pattern: '${twice.pattern}'`);
  expect(errors).toEqual([]);
  expect(warnings).toMatchObject([
    { code: 'schema.not_checked', path: 'input_schema.properties.pair.pattern', line: 7 },
  ]);
});

test('on random schemas, the verdict is that of Ajv', () => {
  const name = fc.constantFrom('a', 'b', 'c');
  const small = fc.integer({ min: 0, max: 2 });
  const scalar = fc.oneof(name, small, fc.constantFrom(null, true, 0.5, 'ab'));
  const few = (item) => fc.array(item, { minLength: 1, maxLength: 3 });
  const { value, schema } = fc.letrec((tie) => {
    const part = fc.oneof({ maxDepth: 3 }, fc.boolean(), tie('schema'), tie('schema'));
    const tagged = fc.record({ properties: fc.record({ a: fc.record({ const: scalar }), b: part }) });
    const keywords = {
      type: fc.constantFrom('integer', 'string', 'array', 'object', ['null', 'number']),
      enum: few(scalar),
      pattern: name,
      uniqueItems: fc.boolean(),
      required: fc.uniqueArray(name),
      dependencies: fc.dictionary(name, fc.oneof(fc.uniqueArray(name), part)),
      ...Object.fromEntries([
        ...['minimum', 'exclusiveMaximum', 'maxLength', 'minItems', 'maxProperties'].map((key) => [
          key,
          small,
        ]),
        ...['not', 'if', 'then', 'else', 'items', 'additionalProperties', 'propertyNames'].map((key) => [
          key,
          part,
        ]),
        ...['properties', 'patternProperties'].map((key) => [key, fc.dictionary(name, part)]),
        ...['allOf', 'anyOf', 'oneOf'].map((key) => [key, fc.oneof(few(part), few(tagged))]),
      ]),
    };
    const entry = fc.oneof(
      ...Object.entries(keywords).map(([key, argument]) => fc.tuple(fc.constant(key), argument)),
    );
    return {
      schema: few(entry).map(Object.fromEntries),
      value: fc.oneof({ maxDepth: 2 }, scalar, few(tie('value')), fc.dictionary(name, tie('value'))),
    };
  });
  const ajv = new Ajv({ strict: false, validateSchema: false, meta: false });
  const property = fc.property(schema, fc.array(value, { minLength: 20 }), (source, generated) => {
    const [theirs, values] = [ajv.compile(source), JSON.parse(JSON.stringify(generated))];
    expect(values.map((one) => passes(source, one))).toEqual(values.map((one) => theirs(one)));
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test('a $dynamicRef without its anchor is skipped, and one to another file is refused', () => {
  const reading = ($dynamicRef) =>
    readHarness(
      JSON.stringify({ key: 'a', nodes: { done: { type: 'end' } }, input_schema: { $dynamicRef } }),
    );
  const path = 'input_schema.$dynamicRef';
  expect(reading('#node')).toMatchObject({ errors: [], warnings: [{ code: 'schema.not_checked', path }] });
  expect(reading('tree.json#node').errors).toMatchObject([{ code: 'output.schema_invalid', path }]);
});
