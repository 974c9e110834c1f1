import { describe, expect, test } from 'vitest';
import { documentOf, end, loop, task } from '../testing/documents.ts';
import { readHarness, validateHarness } from './validate.ts';

const input_schema = {
  type: 'object',
  properties: {
    topic: { type: 'string' },
    count: { type: 'integer' },
    level: { anyOf: [{ $ref: '#/$defs/Level' }, { type: 'null' }] },
    repos: { type: 'array', items: { properties: { name: {} } } },
    tags: { type: 'object', additionalProperties: { type: 'string' } },
    tree: { $ref: '#/$defs/Tree' },
  },
  required: ['unlisted'],
  $defs: { Level: { enum: ['low', 'high'] }, Tree: { properties: { left: { $ref: '#/$defs/Tree' } } } },
};
const output_schema = { properties: { risk: { enum: ['low', 'high'] } } };

/** The slips of a prompt that comes after one step of each kind. */
function slipsOf(expression) {
  const nodes = {
    work: { type: 'agent_task', role: 'rater' },
    review: { type: 'review', role: 'worker' },
    gate: { type: 'human_gate', config: { options: ['rollback', 'scale'] } },
    test: { type: 'command', config: { run: ['true'] } },
    fan: { type: 'parallel_group', role: 'rater', config: { for_each: 'input.repos' } },
    use: {
      type: 'parallel_group',
      role: 'worker',
      config: { for_each: 'input.repos', prompt: `{{ ${expression} }}` },
    },
    later: task,
    done: end,
  };
  const edges = 'work>review review>gate gate>test test>fan fan>use use>later later>done';
  const roles = { worker: {}, rater: { output_schema } };
  const { errors, warnings } = validateHarness(documentOf(nodes, edges, { input_schema, roles }));
  expect(errors).toEqual([]);
  return warnings.filter(({ code }) => code.startsWith('expression.'));
}

test.each([
  ['steps.gate.output.decision == "approved"', 'Did you mean "approve"?'],
  ['"approve" != steps.gate.outcome', 'Did you mean "approved"?'],
  ['steps.gate.output.option in ["scale", "roll_back"]', 'Did you mean "rollback"?'],
  ['steps.review.output.verdict == "rejected"', 'It is "approved" or "changes_requested".'],
  ['steps.review.outcome == "approved"', 'It is "done" or "failed".'],
  ['steps.work.status == "done"', '"completed"'],
  ['steps.work.error.code == "work.faild"', 'Did you mean "work.failed"?'],
  ['steps.work.output.?risk.orValue("") == "HIGH"', 'Did you mean "high"?'],
  ['steps.fan.output.results.all(r, r.risk == "none")', 'It is "low" or "high".'],
  ['steps.test.output.passed == "true"', 'It is of type boolean.'],
  ['input.level == "medium"', 'It is "low" or "high".'],
  ['input.count == "3"', 'It is of type integer.'],
])('%s can never hold', (expression, hint) => {
  expect(slipsOf(expression)).toMatchObject([
    { code: 'expression.never_equal', hint: expect.stringContaining(hint) },
  ]);
});

test.each([
  ['input.topik', 'Did you mean "topic"?'],
  ['has(input.topik)', 'Did you mean "topic"?'],
  ['input.audience', 'The choices are "topic",'],
  ['input.tree.left.lfet', 'Did you mean "left"?'],
  ['item.nmae', 'Did you mean "name"?'],
  ['steps.work.output.summary', 'The only choice is "risk".'],
  ['steps.review.output.verdikt', 'Did you mean "verdict"?'],
  ['steps.gate.output.comments', 'Did you mean "comment"?'],
])('%s reads a field that is not listed', (expression, hint) => {
  expect(slipsOf(expression)).toMatchObject([
    { code: 'expression.unknown_field', hint: expect.stringContaining(hint) },
  ]);
});

test.each([
  'steps.gate.output.decision == "approve" && steps.gate.output.decision != null',
  'input.count == 3 && input.level == "low" && input.unlisted == 1',
  'input.?level.orValue("none") == "none"',
  'has(input.audience) ? input.audience.name : ""',
  '"audience" in input ? input.audience : ""',
  'input.tags.anything == "x"',
  'steps.review.output.findings + steps.review.output.verdict_reason',
  '[{"topik": 1}].map(input, input.topik)',
  'steps.later.status == "pending"',
])('%s is sound', (expression) => {
  expect(slipsOf(expression)).toEqual([]);
});

test('the output of a later step can be read only in a loop with it', () => {
  expect(slipsOf('steps.later.output.text')).toMatchObject([{ code: 'expression.too_early' }]);
  const first = { ...task, config: { prompt: '{{ steps.second.output }}' } };
  const looped = documentOf(
    { first, second: task, again: loop, done: end },
    'first>second second>again again>first:repeat again>done',
  );
  expect(validateHarness(looped).warnings).toEqual([]);
});

test('a schema that branches into itself is given up on', () => {
  const self = { $ref: '#/properties/a' };
  const endless = { properties: { a: { properties: { b: { anyOf: [self, self, self] } } } } };
  const work = { ...task, config: { prompt: `{{ input.a${'.b'.repeat(25)} == 1 }}` } };
  expect(
    validateHarness(documentOf({ work, done: end }, 'work>done', { input_schema: endless })),
  ).toMatchObject({ valid: true, warnings: [] });
});

describe('one slip in a text', () => {
  const text = `key: note
description: "Two
  lines."
roles:
  writer:
    instructions: "Be brief."
nodes:
  write: { type: agent_task, role: writer, config: { prompt: "Write." } }
  check: { type: condition, config: { expression: 'input.go' } }
  done: { type: end }
edges:
  - { from: write, to: check }
  - { from: check, to: done, on: true }
  - { from: check, to: done, on: false }
`;
  const errorsOf = (right, wrong, source = text) => readHarness(source.replace(right, wrong)).errors;

  test.each([
    ['brief."', 'brief.', 6],
    ['"Write."', '"Write.', 8],
    ["input.go'", 'input.go', 9],
    ['type: end }', 'type: end', 10],
    ['to: check', 'to: chekc', 12],
    ['from: write', 'from: wirte', 12],
    ['on: false', 'on: flase', 14],
  ])('%s written as %s gives one error, on line %i', (right, wrong, line) => {
    expect(errorsOf(right, wrong)).toMatchObject([{ line }]);
  });

  test('an open quote in JSON is blamed on its own line', () => {
    const json = JSON.stringify(readHarness(text).document, null, 2);
    expect(errorsOf('"note"', '"note', json)).toMatchObject([{ line: 2, column: 10 }]);
  });

  test.each([
    ['to: check', 'to: nowhere', 12],
    ['to: check', 'too: check', 12],
    ['type: end', 'type: finish', 10],
  ])('%s written as %s comes before what follows from it', (right, wrong, line) => {
    expect(errorsOf(right, wrong)[0]).toMatchObject({ line });
  });
});
