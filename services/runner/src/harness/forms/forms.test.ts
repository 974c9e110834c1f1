import { expect, test } from 'vitest';
import { standIn } from '../../executors/testing/stand-in.ts';
import { formFor } from './index.ts';

const deliberation = { proposals: [{ proposal_id: 'p1', claims: [], critiques: [] }] };
const findings = { type: 'object', properties: { findings: { type: 'array' } } };

test.each([
  ['debate', { deliberation }, { critiques: [{ proposal_id: 'p1', body: 'Slow.' }] }],
  ['vote', { deliberation }, { choices: ['p1'] }],
  ['judge', { deliberation }, { rationale: 'The only one.', proposal_id: 'p1' }],
  ['review', { output_schema: findings }, { verdict: 'approved' }],
  ['agent_task', { flow_node_schema: {}, output_schema: findings }, { flow_nodes: [] }],
])('the answer of a %s is told from the JSON and the code around it', async (kind, context, answer) => {
  const { schema, fits } = formFor({ claim: { kind, context } });
  const words = `Given {a, b}:\n${JSON.stringify(answer)}\nThe catch {} hides {"port": 80, "choices": ["p9"]}.`;
  const { run } = standIn('command', `console.log(${JSON.stringify(words)});`);
  expect((await run({ outputSchema: schema, fits })).output).toEqual(answer);
});
