import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compileHarness } from '../compile.ts';
import { documentOf, end, loop, task } from '../testing/documents.ts';
import { validateDraft, validateHarness } from './validate.ts';

const around = (node, rest) =>
  documentOf({ 'first-draft': task, node, done: end }, 'first-draft>node node>done', rest);
const worker = (type, config) => ({ type, role: 'worker', config });
const transform = (expression) => ({ type: 'transform', config: { expression } });

function expectOnly(problems, code, path, words) {
  expect(problems).toMatchObject([{ code, path }]);
  expect(`${problems[0].message} ${problems[0].hint}`).toContain(words);
}

test.each([
  [{ type: 'agent-task' }, 'node.unknown_type', 'type', 'mean "agent_task"'],
  [{ type: 'review', role: 'wroker' }, 'node.unknown_role', 'role', 'mean "worker"'],
  [{ type: 'review', role: 'constructor' }, 'node.unknown_role', 'role', 'no role "constructor"'],
  [{ type: 'review' }, 'node.unknown_role', 'role', 'needs a role'],
  [{ ...task, confg: {} }, 'document.unknown_key', 'confg', 'mean "config"'],
  [{ ...task, prompt: 'Go' }, 'document.unknown_key', 'prompt', 'belongs under config'],
  [worker('agent_task', { role: 'worker' }), 'node.invalid_config', 'config.role', 'belongs outside config'],
  [
    { type: 'human_gate', config: { allow_requester: 'no' } },
    'node.invalid_config',
    'config.allow_requester',
    'Write true or false',
  ],
  [{ ...task, config: [] }, 'node.invalid_config', 'config', 'must be a map'],
  [worker('agent_task', { promt: 'Go' }), 'node.invalid_config', 'config.promt', 'mean "prompt"'],
  [
    worker('agent_task', { timeout_sec: '1h' }),
    'node.invalid_config',
    'config.timeout_sec',
    'must be a number',
  ],
  [worker('agent_task', { timeout_sec: 0 }), 'node.invalid_config', 'config.timeout_sec', 'more than 0'],
  [worker('debate', { max_rounds: 1.5 }), 'node.invalid_config', 'config.max_rounds', 'whole number'],
  [worker('debate', { min_instances: 101 }), 'limit.exceeded', 'config.min_instances', 'seats of 100'],
  [worker('parallel_group', {}), 'node.invalid_config', 'role', 'for_each'],
  [
    { type: 'parallel_group', config: { max_failures: 1 } },
    'node.invalid_config',
    'config.max_failures',
    'for_each',
  ],
  [
    { type: 'human_gate', config: { approvers: ['ada'], min_approvals: 2 } },
    'node.invalid_config',
    'config.min_approvals',
    'too few',
  ],
  [
    { type: 'create_flow_nodes', config: { from: 'done' } },
    'node.invalid_config',
    'config.from',
    'comes before',
  ],
  [{ type: 'transform' }, 'node.invalid_config', 'config.expression', 'is required'],
  [transform({ a: 1 }), 'node.invalid_config', 'config.expression', 'quote'],
  [transform('1 +'), 'expression.invalid', 'config.expression', 'In "1 +"'],
  [transform('inptu.x'), 'expression.invalid', 'config.expression', 'mean "input"'],
  [transform('has(steps.don.output)'), 'expression.invalid', 'config.expression', 'mean "done"'],
  [transform('steps["first-draft"].outptu'), 'expression.invalid', 'config.expression', 'mean "output"'],
  [transform('steps.first - 1'), 'expression.invalid', 'config.expression', 'steps["first-draft"]'],
  [transform('run.titel'), 'expression.invalid', 'config.expression', 'mean "title"'],
  [worker('agent_task', { prompt: '{{ item }}' }), 'expression.invalid', 'config.prompt', 'for_each'],
  [
    worker('parallel_group', { for_each: '[index]', prompt: '{{ item }}' }),
    'expression.invalid',
    'config.for_each',
    'no index',
  ],
])('the node %j is %s', (node, code, path, words) => {
  expectOnly(validateHarness(around(node)).errors, code, `nodes.node.${path}`, words);
});

test.each([
  [{ key: 'two words' }, 'document.invalid_value', 'key', 'letters, digits'],
  [{ key: null }, 'document.invalid_value', 'key', 'is required'],
  [{ key: `harness_${'0'.repeat(24)}` }, 'document.invalid_value', 'key', 'harness id'],
  [{ budget: {} }, 'document.unknown_key', 'budget', 'belongs under policies'],
  [{ polices: {} }, 'document.unknown_key', 'polices', 'mean "policies"'],
  [
    { roles: JSON.parse('{"worker": {}, "__proto__": {}}') },
    'document.invalid_value',
    'roles.__proto__',
    '__proto__',
  ],
  [
    { roles: { worker: { distinct_by: 'principle' } } },
    'document.invalid_value',
    'roles.worker.distinct_by',
    'mean "principal"',
  ],
  [
    { roles: { worker: { reserve: { token: 1 } } } },
    'document.unknown_key',
    'roles.worker.reserve.token',
    'mean "tokens"',
  ],
  [
    { roles: { worker: { output_schema: { type: 'objekt' } } } },
    'output.schema_invalid',
    'roles.worker.output_schema.type',
    'object',
  ],
  [{ input_schema: { type: 'array' } }, 'output.schema_invalid', 'input_schema.type', 'always a JSON object'],
  [
    { roles: { worker: { output_schema: { type: ['string', 'null'] } } } },
    'output.schema_invalid',
    'roles.worker.output_schema.type',
    'always a JSON object',
  ],
  [{ input_schema: { pattern: '(' } }, 'output.schema_invalid', 'input_schema.pattern', 'not a pattern'],
  [
    { policies: { budget: { max_cost: 1 } } },
    'document.unknown_key',
    'policies.budget.max_cost',
    'mean "max_cost_usd"',
  ],
  [
    { policies: { tools: { deny: 'work.*' } } },
    'document.invalid_value',
    'policies.tools.deny',
    'must be a list',
  ],
  [
    { policies: { context: { sections: ['input'] } } },
    'document.invalid_value',
    'policies.context.sections[0]',
    'mean "run_input"',
  ],
  [{ edges: Array(5001).fill({}) }, 'limit.exceeded', 'edges', 'edges of 5000'],
])('the document with %# is %s', (rest, code, path, words) => {
  expectOnly(validateHarness(around(task, rest)).errors, code, path, words);
});

test('an edge with an unknown node or outcome names the nearest', () => {
  const errorsOf = (edge) =>
    validateHarness(documentOf({ work: task, done: end }, `work>done ${edge}`)).errors;
  expectOnly(errorsOf('work>dome:failed'), 'edge.unknown_node', 'edges[1].to', 'mean "done"');
  expectOnly(errorsOf('work>done:fail'), 'edge.unknown_outcome', 'edges[1].on', 'mean "failed"');
});

test('a vote needs an earlier debate on its deliberation, and a quorum that can be met', () => {
  const errorsOf = (config, edges = 'debate>vote vote>done') => {
    const nodes = {
      debate: worker('debate', { deliberation_key: 'k' }),
      vote: worker('vote', config),
      done: end,
    };
    return validateHarness(documentOf(nodes, edges)).errors.map(({ code }) => code);
  };
  expect(errorsOf({ deliberation_key: 'k' })).toEqual([]);
  expect(errorsOf({})).toEqual(['council.no_proposer']);
  expect(errorsOf({ deliberation_key: 'k' }, 'vote>debate debate>done')).toEqual(['council.no_proposer']);
  expect(errorsOf({ deliberation_key: 'k', quorum: 2, threshold: 0.8 })).toEqual([
    'node.invalid_config',
    'node.invalid_config',
  ]);
});

test('what is allowed but has no effect is a warning', () => {
  const rest = { roles: { worker: {}, idle: {} }, policies: { privacy: { pii: false } } };
  const { valid, warnings } = validateHarness(around(worker('review', {}), rest));
  expect(valid).toBe(true);
  expect(warnings.map(({ code }) => code)).toEqual([
    'policy.not_enforced',
    'role.unused',
    'review.verdict_unused',
  ]);
});

const withTools = (tools) => ({ policies: { tools } });
const withRole = (role, budget = {}) => ({ roles: { worker: role }, policies: { budget } });

test.each([
  [withTools({ deny: ['artifact.putt'] }), 'unknown_tool', 'policies.tools.deny[0]', 'mean "artifact.put"'],
  [withTools({ deny: ['artifact_*', 'work.fail'] }), 'unknown_tool', 'policies.tools.deny[1]', 'no effect'],
  [
    withRole({ tools: { require_approval: ['Bash'] } }),
    'unknown_tool',
    'roles.worker.tools.require_approval[0]',
    'own tools',
  ],
  [withTools({ allow: ['council.*'] }), 'blocks_work', 'policies.tools', 'work.complete'],
  [
    withRole({ tools: { allow: ['work_*'] } }),
    'blocks_work',
    'roles.worker.tools',
    'council.submit_proposal',
  ],
  [
    withRole({ reserve: { tokens: 5, cost_usd: 2 } }, { max_tokens: 5, max_cost_usd: 1 }),
    'blocks_work',
    'roles.worker.reserve.cost_usd',
    'never fits',
  ],
])('%j is the warning policy.%s', (rest, code, path, words) => {
  expectOnly(validateHarness(around(worker('debate', {}), rest)).warnings, `policy.${code}`, path, words);
});

test('a policy may deny what none of its steps needs, and ask approval for what they do', () => {
  const tools = { allow: ['work.heartbeat'], deny: ['council.*'], require_approval: ['work_complete'] };
  const roles = { worker: { tools }, member: {} };
  const document = around({ type: 'debate', role: 'member' }, { roles });
  expect(validateHarness(document)).toEqual({ valid: true, errors: [], warnings: [] });
});

test('a judge after a debate is warned of unless it shares the deliberation', () => {
  const warningsOf = (before, config) => {
    const nodes = { before, judge: worker('judge', config), done: end };
    return validateHarness(documentOf(nodes, 'before>judge judge>done')).warnings.map(({ code }) => code);
  };
  const debate = worker('debate', { deliberation_key: 'k' });
  expect(warningsOf(debate, { deliberation_key: 'k' })).toEqual([]);
  expect(warningsOf(task, {})).toEqual([]);
  expect(warningsOf(debate, { deliberation_key: 'other' })).toEqual(['council.judge_apart']);
  expect(warningsOf(worker('debate', {}), {})).toEqual(['council.judge_apart']);
});

test('a verdict that steers a loop through a transform is used', () => {
  const nodes = {
    review: worker('review', {}),
    ok: transform('steps.review.output.verdict == "approved"'),
    again: { type: 'loop', config: { until: 'steps.ok.output', max_iterations: 2 } },
    done: end,
  };
  const { warnings } = validateHarness(
    documentOf(nodes, 'review>ok ok>again again>review:repeat again>done'),
  );
  expect(warnings).toEqual([]);
});

test('a draft may be incomplete, but not malformed', () => {
  const draft = documentOf(
    { work: { type: 'review', role: 'later' }, again: { type: 'loop' } },
    'work>later',
  );
  expect(validateDraft(draft)).toMatchObject({ valid: true, document: { key: 'sample' } });
  expect(validateDraft(around(transform('1 +')))).toMatchObject({ valid: false, document: undefined });
});

test('whatever replaces a part of a document, validation answers, and what it accepts compiles', () => {
  const sound = documentOf(
    { work: worker('debate', { prompt: '{{ input.x }}', min_instances: 2 }), again: loop, done: end },
    'work>again again>work:repeat again>done',
    { input_schema: { properties: { x: { pattern: 'a' } } }, policies: { retry: { max_attempts: 2 } } },
  );
  const pathsIn = (value) =>
    typeof value === 'object'
      ? Object.keys(value).flatMap((key) => [[key], ...pathsIn(value[key]).map((rest) => [key, ...rest])])
      : [];
  const replacement = fc.oneof(
    fc.jsonValue({ maxDepth: 2 }),
    fc.constantFrom('constructor', '__proto__', 'end', 'work', 1),
  );
  const property = fc.property(fc.constantFrom(...pathsIn(sound)), replacement, (path, value) => {
    const document = structuredClone(sound);
    path.slice(0, -1).reduce((inner, key) => inner[key], document)[path.at(-1)] = value;
    const { valid, errors } = validateHarness(document);
    if (valid) expect(compileHarness(document).nodes.size).toBe(3);
    for (const { message, hint } of errors) expect(message + hint).not.toMatch(/undefined|\[object/);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('an edge to several nodes is to be written as several edges', () => {
  const document = { ...around(task), edges: [{ from: 'node', to: ['done'] }] };
  const problem = validateHarness(document).errors.find(({ path }) => path === 'edges[0].to');
  expect(problem.hint).toBe('Write a separate edge for each.');
});

test.each([
  [{ requried: ['a'] }, 'requried', 'mean "required"'],
  [{ topic: { type: 'string' } }, 'topic', 'under properties'],
  [{ properties: { a: { items: { min_length: 1 } } } }, 'properties.a.items.min_length', '"minLength"'],
  [{ anyOf: [{}, { tpye: 'object' }] }, 'anyOf[1].tpye', '"type"'],
  [{ $schema: 'http://json-schema.org/draft-07/schema#', prefixItems: [] }, 'prefixItems', 'checks nothing'],
])('the schema %j is valid, with a warning of what it ignores', (input_schema, path, words) => {
  const { valid, warnings } = validateHarness(around(task, { input_schema }));
  expect(valid).toBe(true);
  expectOnly(warnings, 'schema.unknown_keyword', `input_schema.${path}`, words);
});

test("a schema's notes, data and field names are not taken for keywords", () => {
  const field = { type: 'string', format: 'uri', title: 'A', description: 'A', deprecated: true, 'x-ui': 1 };
  const input_schema = {
    $defs: { field },
    properties: { anything: { $ref: '#/$defs/field' }, choice: { enum: [{ a: 1 }], const: { a: 1 } } },
    default: { anything: 'a' },
    examples: [{ anything: 'a' }],
  };
  expect(validateHarness(around(task, { input_schema }))).toEqual({ valid: true, errors: [], warnings: [] });
});
