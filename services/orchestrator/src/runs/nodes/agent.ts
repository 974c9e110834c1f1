import { type Agent, childId, limits, type RunEvent, type RunEventOf } from '@synod/contracts';
import type { AgentWork, HarnessNode, NodeOf } from '@synod/harness';
import { checkBudgetForItems } from '../budget/limits.ts';
import { runnerNeedsOf } from '../code/workspace.ts';
import { limitFailure } from '../limit-failure.ts';
import type { Run, Step } from '../state.ts';
import { completeStep, failStep, refOf, StepFailure } from '../steps/closing.ts';
import { scopeOf } from '../steps/expressions.ts';
import { predecessorsOf } from '../steps/sources.ts';

export function advanceAgentStep(
  run: Run,
  step: Step,
  node: NodeOf<'agent_task' | 'review'>,
  nowMs: number,
): RunEvent[] {
  const [item] = step.items;
  if (item?.completion) return completeStep(step, 'done');
  if (item) return item.error ? failStep(step, item.error) : [];
  const excluded = node.type === 'review' ? authorsOf(predecessorsOf(step)) : [];
  return openItems(run, step, [{ prompt: node.prompt?.render(scopeOf(run, step)) }], nowMs, excluded);
}

function authorsOf(steps: Step[]): Agent[] {
  const items = steps.flatMap((step) => step.fanOut?.completed ?? step.items);
  return distinctAgents(items.flatMap((item) => item?.completion?.agent ?? []));
}

export function distinctAgents(agents: Agent[]): Agent[] {
  return [
    ...new Map(agents.map((agent) => [JSON.stringify([agent.principal, agent.agent_id]), agent])).values(),
  ];
}

/** What the agents of a node that has work items are given. */
export function findWork(node: HarnessNode): AgentWork | undefined {
  if (node.type === 'parallel_group') return node.for_each;
  return 'role' in node ? node : undefined;
}

export function workOf(node: HarnessNode): AgentWork {
  const work = findWork(node);
  if (!work) throw new Error(`${node.key} has no work items.`);
  return work;
}

export function checkRoomForItems(run: Run, count: number): void {
  if (run.items.length + count > limits.run_work_items.max) {
    throw new StepFailure(limitFailure('run_work_items', `Opening ${count} more work items`));
  }
}

type ItemDetails = Pick<RunEventOf<'WorkItemOpened'>, 'prompt' | 'index' | 'seat' | 'command'>;

export function openItems(
  run: Run,
  step: Step,
  items: ItemDetails[],
  nowMs: number,
  excluded: Agent[] = [],
): RunEvent[] {
  checkBudgetForItems(run, items.length, nowMs);
  checkRoomForItems(run, items.length);
  const { key: role, capabilities, distinct_by } = workOf(step.node).role;
  const runner = runnerNeedsOf(run, step.node);
  const models = runner?.only ? undefined : run.harness.policies.models?.allow;
  return items.map((details, offset) => ({
    type: 'WorkItemOpened',
    work_item_id: childId('work', run.key, run.items.length + offset + 1),
    ...refOf(step),
    kind: step.node.type,
    requirements: { role, capabilities, models, runner, distinct_by, excluded },
    ...details,
  }));
}
