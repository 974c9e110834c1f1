import { ESSENTIALS, essentials, inputSchemaOf, jsonBytes, roles } from '@synod/contracts';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { listingOf, responseOf, ToolTable, toolResult } from './tools.ts';

const table = new ToolTable();
const listed = (query, held = roles) => table.list({ roles: held }, listingOf(query));
const argumentsOf = (tools, name) =>
  Object.keys(tools.find((tool) => tool.name === name).inputSchema.properties);

test('the essentials are at most 25 tools, with 24 KB of names, descriptions and inputs', () => {
  const tools = listed(`toolsets=${ESSENTIALS}`);
  expect(tools).toHaveLength(essentials.size + 1);
  expect(tools.length).toBeLessThanOrEqual(25);
  expect(
    jsonBytes(tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema }))),
  ).toBeLessThanOrEqual(24_000);
});

test('without toolsets, a token with every role is shown at most 128 tools', () => {
  expect(listed('').length).toBeLessThanOrEqual(128);
});

test('the essentials leave out no argument that is required', () => {
  for (const [op, unlisted] of essentials)
    expect((inputSchemaOf(op).required ?? []).filter((name) => unlisted.includes(name))).toEqual([]);
});

test('a tool that another toolset lists too is listed once, with all of its arguments', () => {
  const tools = listed('toolsets=Essentials, council');
  expect(new Set(tools.map(({ name }) => name)).size).toBe(tools.length);
  expect(argumentsOf(tools, 'council_cast_vote')).toContain('role_key');
  expect(argumentsOf(tools, 'work_complete')).not.toContain('diff');
});

test("the essentials keep to a token's roles", () => {
  const names = listed('toolsets=essentials', ['delegate']).map(({ name }) => name);
  expect(names).toEqual([
    'artifact_get',
    'get_task_result',
    'get_task_status',
    'run_subagent',
    'answer_read',
  ]);
});

test('a tool whose answer may be long tells Claude Code so', () => {
  const long = listed('').filter(({ _meta }) => _meta?.['anthropic/maxResultSizeChars'] === 500_000);
  const names = long.map(({ name }) => name);
  expect(names).toEqual(
    expect.arrayContaining([
      'artifact_get',
      'work_claim',
      'work_complete',
      'council_get_patch',
      'run_subagent',
    ]),
  );
  expect(names).not.toContain('council_submit_proposal');
});

test('a response holds its result exactly, as text and as a value, whatever characters are in it', () => {
  const texts = fc.oneof(fc.string({ unit: 'binary' }), fc.constantFrom('\ud800', '"\\', '\u0085ÿ\0', '0}}'));
  const holds = fc.property(texts, fc.dictionary(texts, texts), (id, value) => {
    const result = toolResult({ result: value });
    const sent = JSON.parse(responseOf(id, { result: value }, { note: id }).toString());
    expect(sent).toEqual({ jsonrpc: '2.0', id, result: { ...result, note: id } });
  });
  fc.assert(holds, { seed: 1 });
});
