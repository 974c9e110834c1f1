import { isJsonObject, isLongInteger, type Json, type JsonObject } from '@synod/contracts';
import type { Rule } from './checking.ts';
import type { SchemaPattern } from './patterns.ts';
import type { Resource } from './references.ts';

export type Subschema = JsonObject | boolean;

/** What a keyword may ask for while it is compiled. */
export interface Context {
  /** The part that the keyword stands in, without what its draft does not know. */
  schema: JsonObject;
  rule(subschema: Subschema): Rule;
  /** Where a reference in `from` leads. Throws `SchemaError` if that is nowhere. */
  resolve(reference: string, from?: JsonObject): Subschema;
  /** The parts that bear a dynamic anchor of this name. */
  anchored(name: string): Map<Resource, Rule>;
  /** `keys` lead from the part to the pattern. */
  pattern(source: string, ...keys: string[]): SchemaPattern;
  /** Warns that a keyword is not checked, and gives the rule that stands in for it. */
  skip(keyword: string, message: string): Rule;
  /** Charges for looking at other parts than this one. */
  spendOnParts(count: number): void;
}

/** What a keyword's argument must be. */
export interface Form<Argument extends Json> {
  holds(argument: Json): argument is Argument;
  /** Finishes "must be". */
  expected: string;
}

interface Kinds {
  any: Json;
  /** A long integer comes as its string. */
  number: number | string;
  string: string;
  array: Json[];
  object: JsonObject;
}

export interface Keyword {
  /** The kind of value that it binds. Any other passes. */
  on: keyof Kinds;
  form: Form<Json>;
  /** Gives nothing if there is nothing to check, or if another keyword does the checking. */
  compile(argument: never, context: Context): Rule<never> | undefined;
}

export function keyword<On extends keyof Kinds, Argument extends Json>(
  on: On,
  form: Form<Argument>,
  compile: (argument: Argument, context: Context) => Rule<Kinds[On]> | undefined,
): Keyword {
  return { on, form, compile };
}

/** A keyword that checks nothing by itself. */
export function note(form: Form<Json>): Keyword {
  return keyword('any', form, () => undefined);
}

export function formOf<Argument extends Json>(
  expected: string,
  holds: (argument: Json) => boolean,
): Form<Argument> {
  return { expected, holds: (argument): argument is Argument => holds(argument) };
}

export function listOf<Item extends Json>({ holds }: Form<Item>, expected: string, fewest = 0): Form<Item[]> {
  return formOf(expected, (list) => Array.isArray(list) && list.length >= fewest && list.every(holds));
}

export function mapOf<Item extends Json>(
  { holds }: Form<Item>,
  expected: string,
): Form<Record<string, Item>> {
  return formOf(expected, (map) => isJsonObject(map) && Object.values(map).every(holds));
}

export function either<A extends Json, B extends Json>(a: Form<A>, b: Form<B>): Form<A | B> {
  return formOf(`${a.expected}, or ${b.expected}`, (argument) => a.holds(argument) || b.holds(argument));
}

export function typesIn({ type }: JsonObject): Json[] | undefined {
  return type === undefined || Array.isArray(type) ? type : [type];
}

export const anything = formOf<Json>('anything', () => true);
export const text = formOf<string>('text', (argument) => typeof argument === 'string');
export const flag = formOf<boolean>('true or false', (argument) => typeof argument === 'boolean');
export const names = listOf(text, 'a list of names');
export const count = formOf<number | string>(
  'a whole number, 0 or more',
  (argument) => (Number.isInteger(argument) || isLongInteger(argument)) && Number(argument) >= 0,
);
export const subschema = formOf<Subschema>(
  'a schema: a map of keywords, true or false',
  (argument) => isJsonObject(argument) || typeof argument === 'boolean',
);
export const subschemas = listOf(subschema, 'a list of one or more schemas', 1);
export const namedSubschemas = mapOf(subschema, 'a map of names to schemas, such as name: { type: string }');

/** The `min…` and `max…` of a size. */
export function sizeKeywords<On extends 'string' | 'array' | 'object'>(
  on: On,
  unit: string,
  sizeOf: (...args: Parameters<Rule<Kinds[On]>>) => number,
): [min: Keyword, max: Keyword] {
  const bound = (word: string, sign: number): Keyword =>
    keyword(on, count, (argument) => {
      const [limit, message] = [Number(argument), `must NOT have ${word} than ${argument} ${unit}`];
      return (value, checking) => sign * (sizeOf(value, checking) - limit) >= 0 || checking.fail(message);
    });
  return [bound('fewer', 1), bound('more', -1)];
}
