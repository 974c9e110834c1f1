import { expect, test } from 'vitest';
import { exportDocument } from '../presentation/export.ts';
import { documentOf, end, task } from '../testing/documents.ts';
import { readHarness, validateHarness } from './validate.ts';

const times = (length, make) => Array.from({ length }, (_, at) => make(at));
const mapOf = (length, make) => Object.fromEntries(times(length, (at) => [`k${at}`, make(at)]));
const having = (rest, config = {}) => documentOf({ work: { ...task, config }, done: end }, 'work>done', rest);
const withSchema = (input_schema) => having({ input_schema });
const withPrompt = (prompt) => having({}, { prompt });
const withPatterns = (count, pattern) =>
  withPrompt(times(count, (at) => `{{ "".matches(r"${pattern}${at}") }}`).join());

test.each([
  ['values', having({ policies: { tools: { allow: Array(300_000).fill(1) } } })],
  ['expressions', withPrompt('{{1}}'.repeat(100_000))],
  ['properties', withSchema({ properties: mapOf(15_000, () => ({ type: 'string' })) })],
  [
    'schemas',
    having({ roles: mapOf(100, () => ({ output_schema: { properties: mapOf(200, () => ({})) } })) }),
  ],
  ['repeats in patterns', withPatterns(300, 'a{1000}')],
  [
    'wide ranges without case',
    withPatterns(1, `(?i)${'[b-\u{1e942}]'.repeat(140)}`.concat(`[${'b-\uffff'.repeat(30)}]`)),
  ],
])('a document with too many %s passes a limit, however often it is sent', (_what, document) => {
  for (const { errors } of [validateHarness(document), validateHarness(document)]) {
    expect(errors).toMatchObject([{ code: 'limit.exceeded', limit: 'validation_cost' }]);
  }
});

test.each(['a'.repeat(1001), `(${'a'.repeat(100)}){1000}`, `(${'[)]'.repeat(100)}\\)){1,1000}`])(
  'pattern %# is too large to compile',
  (pattern) => {
    expect(validateHarness(withSchema({ pattern })).warnings).toMatchObject([{ code: 'schema.not_checked' }]);
    expect(validateHarness(withPatterns(1, pattern)).errors).toMatchObject([{ code: 'expression.invalid' }]);
  },
);

test('a document with the most nodes and edges, long prompts and large schemas reads from its export', () => {
  const prompt = `${'Some words. '.repeat(50)}{{ steps.k0.output.verdict == "approved" }} {{ input.topic }}`;
  const nodes = mapOf(500, (at) => (at < 499 ? { ...task, config: { prompt } } : end));
  const edges = times(499, (from) => times(10, (gap) => `k${from}>k${Math.min(from + gap + 1, 499)}:done`));
  const input_schema = {
    properties: { ...mapOf(300, () => ({ pattern: '^\\w{1,64}$' })), code: { enum: times(5000, String) } },
  };
  const document = documentOf(nodes, [...new Set(edges.flat())].join(' '), { input_schema });
  expect(readHarness(exportDocument(document, 'json')).errors).toEqual([]);
});
