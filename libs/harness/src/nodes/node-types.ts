import type { NodeType } from '../model.ts';
import { createFlowNodes, humanGate } from './approval.ts';
import { childRun } from './child-run.ts';
import { command } from './command.ts';
import { condition, end, loop, transform } from './control.ts';
import { debate, judge, vote } from './council.ts';
import { listRepositories, watchPullRequest } from './forge.ts';
import { http } from './http.ts';
import type { NodeDefinition } from './node-type.ts';
import { pullRequest } from './pull-request.ts';
import { wait } from './wait.ts';
import { agentTask, parallelGroup, review } from './work.ts';

export const nodeTypes: Record<NodeType, NodeDefinition> = {
  agent_task: agentTask,
  review,
  debate,
  vote,
  judge,
  condition,
  loop,
  human_gate: humanGate,
  parallel_group: parallelGroup,
  transform,
  command,
  create_flow_nodes: createFlowNodes,
  wait,
  child_run: childRun,
  http,
  pull_request: pullRequest,
  list_repositories: listRepositories,
  watch_pull_request: watchPullRequest,
  end,
};

export function isNodeType(type: unknown): type is NodeType {
  return typeof type === 'string' && Object.hasOwn(nodeTypes, type);
}

/** Every outcome that an edge may name, the usual one first and `failed` last. An `end` has none. */
export function outcomesOf(type: NodeType): string[] {
  const { outcomes } = nodeTypes[type];
  return outcomes.length === 0 ? [] : [...outcomes, 'failed'];
}

/** The outcome that takes an edge without `on`. */
export function usualOutcome(type: Exclude<NodeType, 'end'>): string;
export function usualOutcome(type: NodeType): string | undefined;
export function usualOutcome(type: NodeType): string | undefined {
  return nodeTypes[type].outcomes[0];
}
