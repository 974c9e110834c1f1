import { fullFormats } from 'ajv-formats/dist/formats.js';
import { type Checking, prices, type Rule } from './checking.ts';
import { type Context, keyword, sizeKeywords, text, typesIn } from './keyword.ts';
import { integerFormat } from './numbers.ts';

type Test = (value: string) => boolean;

function standard(name: keyof typeof fullFormats): Test {
  const format = fullFormats[name] as RegExp | Test | { validate: Test };
  if (format instanceof RegExp) return (value) => format.test(value);
  return typeof format === 'function' ? format : format.validate;
}

const wholeDuration = standard('duration');

/** Any other format is a note for the reader, as JSON Schema allows. */
const formats = new Map<string, Test>([
  ...(
    [
      'date',
      'date-time',
      'email',
      'hostname',
      'ipv4',
      'ipv6',
      'uri',
      'uri-reference',
      'uuid',
      'json-pointer',
    ] as const
  ).map((name) => [name, standard(name)] as const),
  // Generators write these two for a time of day without a zone, and for ISO 8601's signs and fractions.
  ['time', standard('iso-time')],
  ['duration', (value) => wholeDuration(value.replace(/^-/, '').replace(/(?<=\d)[.,]\d+S$/, 'S'))],
]);

/** Beside these, zod writes a pattern that says which shorter forms it takes too, such as one without seconds. */
const SPELT_OUT_BY_PATTERNS = new Set(['date-time', 'time', 'duration']);

function format(name: string, { schema }: Context): Rule | undefined {
  const range = integerFormat(name);
  if (range) {
    const isText = typesIn(schema)?.every((type) => type === 'string' || type === 'null');
    return (value, checking) => {
      const isNumeric = typeof value === 'number' || (!isText && checking.isLongInteger(value));
      return !isNumeric || range(value as number | string, checking);
    };
  }
  const test = formats.get(name);
  const { pattern } = schema;
  const isSpeltOut =
    SPELT_OUT_BY_PATTERNS.has(name) && typeof pattern === 'string' && /^\^.*\$$/s.test(pattern);
  if (!test || isSpeltOut) return undefined;
  const message = `must match format "${name}"`;
  return (value, checking) => {
    if (typeof value !== 'string') return true;
    checking.spend(prices.format + value.length * prices.format_char);
    return test(value) || checking.fail(message);
  };
}

/** JSON Schema counts code points, where JavaScript counts UTF-16 units. */
function lengthOf(value: string, checking: Checking): number {
  checking.spend(value.length * prices.counted_char);
  let length = 0;
  for (let at = 0; at < value.length; length++) at += (value.codePointAt(at) as number) > 0xffff ? 2 : 1;
  return length;
}

const [minLength, maxLength] = sizeKeywords('string', 'characters', lengthOf);

export const stringKeywords = {
  maxLength,
  minLength,
  pattern: keyword('string', text, (source, context) => {
    const { test, skipped } = context.pattern(source, 'pattern');
    const message = `must match pattern "${source}"`;
    return (value, checking) =>
      test(value, checking) ? !skipped || checking.doubt() : checking.fail(message);
  }),
  format: keyword('any', text, format),
};
