import { asMap, isJsonObject, type Json, type JsonObject } from '@synod/contracts';
import { type Checking, prices, type Rule } from './checking.ts';
import { choiceKeywords } from './choices.ts';
import { among, shown } from './equality.ts';
import {
  anything,
  type Context,
  flag,
  formOf,
  type Keyword,
  keyword,
  listOf,
  namedSubschemas,
  note,
  text,
} from './keyword.ts';
import { listKeywords } from './lists.ts';
import { numberKeywords } from './numbers.ts';
import { objectKeywords } from './objects.ts';
import { SchemaError } from './problems.ts';
import { RECURSIVE_ANCHOR } from './references.ts';
import { stringKeywords } from './strings.ts';

/** A long integer was sent either as a number or as a string, and passes for both. */
const types = new Map<Json, (value: Json, checking: Checking) => boolean>([
  ['null', (value) => value === null],
  ['boolean', (value) => typeof value === 'boolean'],
  ['integer', (value, checking) => Number.isInteger(value) || checking.isLongInteger(value)],
  ['number', (value, checking) => typeof value === 'number' || checking.isLongInteger(value)],
  ['string', (value) => typeof value === 'string'],
  ['array', Array.isArray],
  ['object', isJsonObject],
]);

const typeNames = formOf<string | string[]>(
  `one of ${shown([...types.keys()])}, or a list of them`,
  (argument) => {
    const listed = Array.isArray(argument) ? argument : [argument];
    return listed.length > 0 && listed.every((name) => types.has(name));
  },
);

function type(argument: string | string[]): Rule {
  const listed = [...new Set([argument].flat())];
  const tests = listed.flatMap((name) => types.get(name) ?? []);
  const message = `must be ${listed.join()}`;
  const [only] = tests;
  if (only && tests.length === 1) return (value, checking) => only(value, checking) || checking.fail(message);
  return (value, checking) => {
    checking.spend(tests.length * prices.keyword);
    return tests.some((test) => test(value, checking)) || checking.fail(message);
  };
}

/** If its target bears the anchor, the outermost resource of the check that has one of that name takes its place. */
function dynamicReference(reference: string, anchor: string, context: Context): Rule {
  const target = context.resolve(reference);
  const fixed = context.rule(target);
  const { $dynamicAnchor, $recursiveAnchor } = asMap(target);
  if (anchor === RECURSIVE_ANCHOR ? $recursiveAnchor !== true : $dynamicAnchor !== anchor) return fixed;
  const rivals = context.anchored(anchor);
  return (value, checking, evaluated) => {
    checking.spend(checking.scope.length * prices.name);
    const outermost = checking.scope.find((resource) => rivals.has(resource));
    return ((outermost && rivals.get(outermost)) ?? fixed)(value, checking, evaluated);
  };
}

function dynamicKeyword(name: '$dynamicRef' | '$recursiveRef'): Keyword {
  return keyword('any', text, (reference, context) => {
    const anchor = name === '$recursiveRef' ? RECURSIVE_ANCHOR : reference.slice(reference.indexOf('#') + 1);
    try {
      return dynamicReference(reference, anchor, context);
    } catch (error) {
      // Stored runs may hold one whose anchor is missing, and must compile.
      if (!(error instanceof SchemaError && reference.startsWith('#'))) throw error;
      return context.skip(name, 'is not checked, as it leads to no schema');
    }
  });
}

const { unevaluatedItems, ...otherListKeywords } = listKeywords;
const { unevaluatedProperties, ...otherObjectKeywords } = objectKeywords;

const notes = [
  ...[
    'default',
    'examples',
    'deprecated',
    'readOnly',
    'writeOnly',
    '$schema',
    '$vocabulary',
    '$recursiveAnchor',
  ],
  ...['contentEncoding', 'contentMediaType', 'contentSchema'],
  ...['discriminator', 'example', 'externalDocs', 'xml', 'components'],
];
const textNotes = ['title', 'description', '$comment', '$id', '$anchor', '$dynamicAnchor'];

/** The keywords of every draft and of OpenAPI, in the order of their checks. `unevaluated*` must come last. */
const allKeywords: ReadonlyMap<string, Keyword> = new Map(
  Object.entries({
    ...Object.fromEntries(notes.map((name) => [name, note(anything)])),
    ...Object.fromEntries(textNotes.map((name) => [name, note(text)])),
    $defs: note(namedSubschemas),
    definitions: note(namedSubschemas),
    nullable: note(flag),
    // Some checkers take it to mean that the verdict comes later.
    $async: note(formOf('left out', (argument) => !argument)),
    type: keyword('any', typeNames, type),
    $ref: keyword('any', text, (reference, { rule, resolve }) => rule(resolve(reference))),
    $dynamicRef: dynamicKeyword('$dynamicRef'),
    $recursiveRef: dynamicKeyword('$recursiveRef'),
    const: keyword('any', anything, (value) => among([value], `must be ${shown([value])}`)),
    enum: keyword('any', listOf(anything, 'a list'), (values) => among(values)),
    ...choiceKeywords,
    ...numberKeywords,
    ...stringKeywords,
    ...otherListKeywords,
    ...otherObjectKeywords,
    unevaluatedItems,
    unevaluatedProperties,
  }),
);

const SINCE_2019 = /^(unevaluated|dependent[RS]|prefixItems|m..Contains|\$dynamic|\$recursive)/;
const earlyKeywords = new Map([...allKeywords].filter(([name]) => !SINCE_2019.test(name)));

export interface Dialect {
  keywords: ReadonlyMap<string, Keyword>;
  /** Draft 4 spells `$id` as `id`. */
  idKeyword: '$id' | 'id';
}

/** No later draft gives an earlier one's form another meaning, so each takes those forms too. */
export function dialectOf({ $schema }: JsonObject): Dialect {
  const latest: Dialect = { keywords: allKeywords, idKeyword: '$id' };
  if ($schema === undefined) return latest;
  const name = typeof $schema === 'string' ? $schema.replace(/^https?:\/\/|#$/g, '') : '';
  if (/^json-schema\.org\/(draft\/(2019-09|2020-12)\/)?schema$|^spec\.openapis\.org\/oas\/3\./.test(name))
    return latest;
  const [, draft] = /^json-schema\.org\/draft-0([4-7])\/schema$/.exec(name) ?? [];
  if (draft) return { keywords: earlyKeywords, idKeyword: Number(draft) < 6 ? 'id' : '$id' };
  throw SchemaError.at(['$schema'], 'must name a draft of JSON Schema from 04 to 2020-12');
}
