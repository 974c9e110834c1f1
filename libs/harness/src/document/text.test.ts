import { expect, test } from 'vitest';
import { readHarness } from '../validation/validate.ts';

const clean = `key: sample
roles:
  worker:
    instructions: |
      Sé breve.
      Then stop.
nodes:
  one: { type: agent_task, role: worker }
  two: { type: agent_task, role: worker, config: { timeout_sec: 5 } }
  check: { type: condition, config: { expression: input.go } }
  done: { type: end }
edges:
  - { from: one, to: check }
  - { from: check, to: two, on: "true" }
  - { from: check, to: done, on: "false" }
  - { from: two, to: done }
`;
const expected = readHarness(clean);
const utf16 = (text) => Buffer.from(text, 'utf16le');
const located = (text) => readHarness(text).errors.map(({ code, line, column }) => [code, line, column]);

test('a clean document reads without a problem', () => {
  expect(expected).toMatchObject({
    valid: true,
    warnings: [],
    document: { roles: { worker: { instructions: 'Sé breve.\nThen stop.\n' } } },
  });
});

test.each([
  ['prompt: Read it, then write, then stop', '"Read it"', 69],
  ['timeout_sec: 1,800', '"1"', 67],
])('a comma does not cut { %s } short unnoticed', (setting, kept, column) => {
  const { errors, document } = readHarness(clean.replace('timeout_sec: 5', setting));
  expect(errors).toMatchObject([{ code: 'document.syntax', line: 9, column }]);
  expect(errors[0].message).toContain(kept);
  expect(document).toBeUndefined();
});

test('a map may list keys that have no value', () => {
  const text = clean.replace(/roles:[\s\S]*?nodes:/, 'roles: { spare: , worker, other }\nnodes:');
  expect(readHarness(text).document.roles).toEqual({ spare: {}, worker: {}, other: {} });
});

test.each([
  ['a byte-order mark', `\ufeff${clean}`],
  ['UTF-8 bytes with a mark', Buffer.from(`\ufeff${clean}`)],
  ['a Markdown fence', `\`\`\`yaml\n${clean}\`\`\`\n`],
  ['CRLF', clean.replaceAll('\n', '\r\n')],
  ['CR', clean.replaceAll('\n', '\r')],
  ['UTF-16LE', utf16(`\ufeff${clean}`)],
  ['UTF-16BE', utf16(`\ufeff${clean}`).swap16()],
  ['bare true and false', clean.replace(/"(true|false)"/g, '$1')],
  ['a YAML 1.1 header', `%YAML 1.1\n---\n${clean}---\n`],
  ['keys left empty', `${clean.replace('type: end', 'type: end, config: ')}description:\npolicies:\n`],
  ['JSON indented with tabs', JSON.stringify(expected.document, null, '\t')],
  [
    'anchors and merge keys',
    `x-task: &task { type: agent_task, role: worker, config: {} }\n${clean
      .replace('{ type: agent_task, role: worker }', '*task')
      .replace(
        'type: agent_task, role: worker, config: { timeout_sec: 5 }',
        'config: { timeout_sec: 5 }, <<: [*task, { type: end }]',
      )}`,
  ],
])('a file with %s reads as the clean one', (_form, text) => {
  expect(readHarness(text)).toEqual(expected);
});

test('all problems come at once, in the order of their lines', () => {
  const text = clean
    .replace('instructions', 'instruction')
    .replace('role: worker }', 'role: wroker }')
    .replace('input.go', 'steps.three.output')
    .replace('  done: { type: end }\n', '  done: { type: end }\n  done: { type: end }\n')
    .replace('on: "false"', 'on: "false", label: no');
  expect(located(text)).toEqual([
    ['document.unknown_key', 4, 5],
    ['node.unknown_role', 8, 28],
    ['expression.invalid', 10, 39],
    ['document.duplicate_key', 12, 3],
    ['document.unknown_key', 16, 43],
  ]);
});

test('something missing is located at what should hold it', () => {
  expect(located(clean.replace(', config: { expression: input.go }', ''))).toEqual([
    ['node.invalid_config', 10, 3],
  ]);
});

test.each([
  ['nothing', '# soon\n', 1],
  ['a tab for indentation', 'key: a\nnodes:\n\tx: 1\n', 3],
  ['two documents', `${clean}---\nkey: other\n`, 17],
  ['an alias without its anchor', clean.replace('input.go', '*go'), 10],
  ['an alias to what holds it', `${clean}x-a: &a [*a]\n`, 17],
  ['a template outside quotes', clean.replace('timeout_sec: 5', 'prompt: {{ input.go }}'), 9],
  ['a negation outside quotes', clean.replace('input.go', '!input.go'), 10],
  ['a negation and a space outside quotes', clean.replace('input.go', '! input.go'), 10],
  ['Latin-1', Buffer.from(clean, 'latin1'), 1],
  ['UTF-16 without a mark', utf16('key: a\n'), 1],
  ['UTF-16 read as UTF-8', utf16(clean).toString(), 1],
])('a file with %s is a syntax error on its line', (_form, text, line) => {
  const { errors, document } = readHarness(text);
  expect(errors).toContainEqual(expect.objectContaining({ code: 'document.syntax', line }));
  expect(document).toBeUndefined();
});

const chain = (length, link) =>
  `a0: &a0 [x]\n${Array.from({ length }, (_, n) => `a${n + 1}: &a${n + 1} [${link(`*a${n}`)}]`).join('\n')}`;

test.each([
  ['aliases that explode', chain(30, (alias) => Array(9).fill(alias).join()), 'document_bytes'],
  ['aliases that nest', chain(100, (alias) => alias), 'nesting_levels'],
  ['deep nesting', `${'['.repeat(100)}${']'.repeat(100)}`, 'nesting_levels'],
  ['nesting deeper than the stack', `${'['.repeat(20_000)}${']'.repeat(20_000)}`, 'nesting_levels'],
  ['too many pieces', `x-list: [${'1,'.repeat(100_000)}]`, 'document_pieces'],
  ['too many bytes', `description: ${'é'.repeat(600_000)}`, 'document_bytes'],
])('a file with %s passes a limit', (_form, text, limit) => {
  expect(readHarness(text).errors[0]).toMatchObject({ code: 'limit.exceeded', limit });
});

test('a number that JSON lacks is an error', () => {
  expect(located(`${clean}policies: { mine: .inf }`)).toEqual([['document.invalid_value', 17, 19]]);
});

test('__proto__ is an ordinary key', () => {
  const { document } = readHarness(`${clean}policies: { mine: { __proto__: { a: 1 } } }`);
  expect(JSON.stringify(document.policies)).toBe('{"mine":{"__proto__":{"a":1}}}');
});

test.each([
  [clean.replace('key: ', 'key:\u00a0'), 'no-break space'],
  [`// Exported today\n${clean}`, 'starts with #'],
  [clean.replace('  worker', '\tworker'), 'spaces'],
])('the hint for slip %# names its cause', (text, cause) => {
  expect(readHarness(text).errors[0].hint).toContain(cause);
});

const commandOf = (run) =>
  readHarness(`key: a
nodes: { one: { type: command, config: { run: ${run} } }, done: { type: end } }
edges: [{ from: one, to: done }]`).document.nodes.one.config.run;

test("a command's arguments are as they were written", () => {
  const words = 'echo 3.10 0022 1e3 0x1F +1 -0 1. True null ~ 123e456 12345678901234567890'.split(' ');
  expect(commandOf(`[${words.join(', ')}]`)).toEqual(words);
});

test('an argument whose spelling is not at risk is left as YAML reads it', () => {
  expect(commandOf('[sleep, 5, true]')).toEqual(['sleep', 5, true]);
});

test('wherever else text is meant it is as written, and a number stays one', () => {
  const { document, errors } = readHarness(`key: 007
name: 1.10
labels: { python: 3.10 }
x-version: &version 3.10
input_schema:
  required: [010]
  properties:
    python: { type: [string, null], enum: [*version, 3.9, null], default: 3.10 }
    size: { enum: [*version], maximum: 1e20 }
    none: { type: null }
roles: { 01: { instructions: 42, capabilities: [*version], executor: { agent: codex, model: 5.10 } } }
nodes:
  1e0: { type: agent_task, role: 01, config: { prompt: 1e3, timeout_sec: 1e3 } }
  02: { type: human_gate, config: { options: [1.10, 1.1, False] } }
edges: [{ from: 1e0, to: 02 }]
policies: { models: { allow: [5.10] }, mine: [3.10, 1234567890123456789] }`);
  expect(errors.map(({ code }) => code)).not.toContain('document.invalid_value');
  expect(document).toEqual({
    key: '007',
    name: '1.10',
    labels: { python: '3.10' },
    input_schema: {
      required: ['010'],
      properties: {
        python: { type: ['string', 'null'], enum: ['3.10', '3.9', null], default: '3.10' },
        size: { enum: [3.1], maximum: 1e20 },
        none: { type: 'null' },
      },
    },
    roles: {
      '01': { instructions: '42', capabilities: ['3.10'], executor: { agent: 'codex', model: '5.10' } },
    },
    nodes: {
      '1e0': { type: 'agent_task', role: '01', config: { prompt: '1e3', timeout_sec: 1000 } },
      '02': { type: 'human_gate', config: { options: ['1.10', '1.1', 'False'] } },
    },
    edges: [{ from: '1e0', to: '02' }],
    policies: { models: { allow: ['5.10'] }, mine: [3.1, '1234567890123456789'] },
  });
});
