import type { Harness, HarnessNode, NodeOf, NodeType } from '@synod/harness';
import type { Behaviour } from '../behaviour.ts';
import { nodesReadBy } from '../steps/reads.ts';
import { agentTask, review } from './agent.ts';
import { childRun } from './child-run.ts';
import { command } from './command.ts';
import { condition, loop, transform } from './control.ts';
import { ballot, debate, judge } from './council/council.ts';
import { end } from './end.ts';
import { parallelGroup } from './fan-out.ts';
import { createFlowNodes } from './flow-nodes.ts';
import { humanGate } from './gate.ts';
import { http } from './http.ts';
import { listRepositories } from './list-repositories.ts';
import { pullRequest } from './pull-request.ts';
import { wait } from './wait.ts';
import { watchPullRequest } from './watch.ts';

type Runtime<Node> = (node: Node, harness: Harness) => Behaviour;

const nodeTypes: { [Type in NodeType]: Runtime<NodeOf<Type>> } = {
  agent_task: agentTask,
  review,
  debate,
  vote: ballot,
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

export function behavioursOf(harness: Harness): Map<string, Behaviour> {
  const make = (node: HarnessNode): Behaviour =>
    (nodeTypes[node.type] as Runtime<HarnessNode>)(node, harness);
  return new Map(
    [...harness.nodes].map(([key, node]) => [key, { ...make(node), reads: nodesReadBy(harness, node) }]),
  );
}
