import type { RunEvent } from '@synod/contracts';
import { compileSchema, type Harness, type NodeOf, type Schema } from '@synod/harness';
import type { Behaviour, Brief, Work } from '../behaviour.ts';
import { nodeOf } from '../lookup.ts';
import type { Run, Step } from '../state.ts';
import { completeStep, failStep } from '../steps/closing.ts';
import { scopeOf } from '../steps/expressions.ts';
import { COMPLETE, KEEP_ALIVE } from '../work/instructions.ts';
import { openItems } from '../work/items.ts';
import { checkSchemas, shownSchema } from '../work/outputs.ts';
import { authorsSeenBy } from '../work/provenance.ts';
import { entrySchemaFor, planIn } from './plan-output.ts';

type AgentNode = NodeOf<'agent_task' | 'review'>;

const verdictSchema = compileSchema({
  type: 'object',
  required: ['verdict'],
  properties: { verdict: { type: 'string', enum: ['approved', 'changes_requested'] } },
});

export function agentTask(node: NodeOf<'agent_task'>, harness: Harness): Behaviour {
  return {
    advance: (run, step, nowMs) => advance(run, step, node, nowMs),
    work: agentWork(node, harness, {
      prompt: `Do the step "${node.key}" as your role's instructions say, building on the run input and on predecessors.`,
      next_action: COMPLETE,
    }),
  };
}

export function review(node: NodeOf<'review'>, harness: Harness): Behaviour {
  const instructions = {
    prompt:
      'Review the work in predecessors against the run input. Say whether it is approved, and if not, what must change.',
    next_action: `Call work.complete with your lease_token and an output whose "verdict" is "approved" or "changes_requested", with your findings beside it. ${KEEP_ALIVE}`,
  };
  return {
    advance: (run, step, nowMs) => advance(run, step, node, nowMs),
    work: { ...agentWork(node, harness, instructions, [verdictSchema]), judges: true, readsDiff: true },
  };
}

function advance(run: Run, step: Step, node: AgentNode, nowMs: number): RunEvent[] {
  const [item] = step.items;
  if (item?.completion) return completeStep(step, 'done', undefined, item.id);
  if (item) return item.error ? failStep(step, item.error) : [];
  const barred = step.behaviour.work?.judges ? authorsSeenBy(run, step) : [];
  return openItems(run, step, [{ prompt: node.prompt?.render(scopeOf(run, step)) }], nowMs, barred);
}

/** `implied` schemas are those that `next_action` speaks of, so they are shown only if no other is. */
function agentWork(
  node: AgentNode,
  harness: Harness,
  { prompt, next_action }: Pick<Brief, 'prompt' | 'next_action'>,
  implied: Schema[] = [],
): Work {
  const { role, timeout_sec } = node;
  const declared = [
    role.output_schema,
    givesRunOutput(harness, node) ? harness.output_schema : undefined,
  ].filter((schema) => schema !== undefined);
  const brief: Brief = { prompt, output_schema: shownSchema(declared) ?? shownSchema(implied), next_action };
  const entrySchema = entrySchemaFor(harness, node);
  if (entrySchema) {
    brief.flow_node_schema = entrySchema;
    brief.next_action +=
      ' Put the plan in output.flow_nodes, as a list of entries that match flow_node_schema.';
  }
  return {
    role,
    timeout_sec,
    writesCode: role.executor?.mode !== 'read-only',
    brief: () => brief,
    checkOutput(_lease, output) {
      checkSchemas([...declared, ...implied], output);
      planIn(harness, node, output);
    },
  };
}

/** Whether the node's output can only become the run's, so that its agent can still correct a mismatch. */
function givesRunOutput(harness: Harness, node: AgentNode): boolean {
  return node.outgoing.some((edge) => {
    const to = nodeOf(harness, edge.to);
    return (
      edge.on === 'done' &&
      to.type === 'end' &&
      to.status === 'completed' &&
      !to.output &&
      to.incoming.length === 1
    );
  });
}
