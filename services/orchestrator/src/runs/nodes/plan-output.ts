import { isJsonObject, type JsonObject, type PlanEntry, planEntry } from '@synod/contracts';
import type { Harness, HarnessNode } from '@synod/harness';
import { readPlan } from '../../board/plan.ts';
import { nodeOf } from '../lookup.ts';

const { $schema: _dialect, ...entrySchema } = planEntry.toJSONSchema();

function isAgentNode(node: HarnessNode): boolean {
  return node.type === 'agent_task' || node.type === 'review';
}

function declaresPlan(node: HarnessNode): boolean {
  const properties = 'role' in node && node.role.output_schema?.source.properties;
  return isAgentNode(node) && isJsonObject(properties) && 'flow_nodes' in properties;
}

/** For each `create_flow_nodes` that may read this node's output, all that it may read, nearest first. */
function candidateListsOf(harness: Harness, node: HarnessNode): HarnessNode[][] {
  if (!isAgentNode(node)) return [];
  return [...harness.nodes.values()].flatMap((reader) => {
    if (reader.type !== 'create_flow_nodes' || !reader.from.includes(node.key)) return [];
    const sources = reader.from.map((key) => nodeOf(harness, key));
    return [sources.filter((source) => isAgentNode(source) || source.type === 'transform')];
  });
}

/** An entry's shape, for the node that is most likely meant to write the plan. */
export function entrySchemaFor(harness: Harness, node: HarnessNode): JsonObject | undefined {
  const isPlanner = candidateListsOf(harness, node).some(
    (candidates) => declaresPlan(node) || (!candidates.some(declaresPlan) && candidates[0] === node),
  );
  return isPlanner ? (entrySchema as JsonObject) : undefined;
}

/** The plan in an output that feeds the board. It refuses a bad one, and a missing one that no other step can give. */
export function planIn(
  harness: Harness,
  node: HarnessNode,
  { flow_nodes }: JsonObject,
): PlanEntry[] | undefined {
  const isRead = candidateListsOf(harness, node).some(
    ({ length }) => flow_nodes !== undefined || length === 1,
  );
  return isRead ? readPlan(flow_nodes ?? null) : undefined;
}
