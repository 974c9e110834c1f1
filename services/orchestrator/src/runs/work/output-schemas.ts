import { type JsonObject, Refusal } from '@synod/contracts';
import { compileSchema, type HarnessNode, type Schema } from '@synod/harness';
import { nodeOf } from '../lookup.ts';
import { workOf } from '../nodes/agent.ts';
import { isCouncilNode } from '../nodes/council/state.ts';
import type { Run } from '../state.ts';
import { describeViolations } from '../violations.ts';

const verdictSchema = compileSchema({
  type: 'object',
  required: ['verdict'],
  properties: { verdict: { type: 'string', enum: ['approved', 'changes_requested'] } },
});

const commandSchema = compileSchema({
  type: 'object',
  required: ['exit_code', 'passed', 'output_tail'],
  properties: {
    exit_code: { type: 'integer' },
    passed: { type: 'boolean' },
    output_tail: { type: 'string' },
  },
});

/** Whether the node's output can only become the run's, so that its agent can still correct a mismatch. */
function givesRunOutput(run: Run, node: HarnessNode): boolean {
  if (node.type !== 'agent_task' && node.type !== 'review') return false;
  return node.outgoing.some((edge) => {
    const end = nodeOf(run, edge.to);
    return (
      edge.on === 'done' &&
      end.type === 'end' &&
      end.status === 'completed' &&
      !end.output &&
      end.incoming.length === 1
    );
  });
}

function declaredSchemas(run: Run, node: HarnessNode): Schema[] {
  if (isCouncilNode(node)) return [];
  if (node.type === 'command') return [commandSchema];
  const { output_schema } = run.harness;
  return [
    workOf(node).role.output_schema,
    output_schema && givesRunOutput(run, node) ? output_schema : undefined,
  ].filter((schema) => schema !== undefined);
}

/** What an agent is shown. A review's `next_action` speaks of the verdict, whatever the schema. */
export function shownSchema(run: Run, node: HarnessNode): JsonObject | null {
  const sources = declaredSchemas(run, node).map(({ source }) => source);
  if (sources.length > 1) return { type: 'object', allOf: sources };
  return sources[0] ?? (node.type === 'review' ? verdictSchema.source : null);
}

export function checkOutput(run: Run, node: HarnessNode, output: JsonObject): void {
  const schemas = [...declaredSchemas(run, node), ...(node.type === 'review' ? [verdictSchema] : [])];
  const found = schemas.flatMap((schema) => schema.check(output));
  if (found.length === 0) return;
  const violations = [...new Map(found.map((violation) => [JSON.stringify(violation), violation])).values()];
  throw new Refusal(
    'output.schema_violation',
    `The output does not match its schema: ${describeViolations(violations)}`,
    'You still hold the lease. Correct the output and call work.complete again.',
    { errors: violations },
  );
}
