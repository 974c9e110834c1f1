import {
  type Agent,
  childId,
  limits,
  type Requirements,
  type RunEvent,
  type RunEventOf,
} from '@synod/contracts';
import { checkBudgetForItems } from '../budget/limits.ts';
import { runnerNeedsOf } from '../code/workspace.ts';
import { limitFailure } from '../failures.ts';
import { workOf } from '../lookup.ts';
import type { Run, Step, WorkItem } from '../state.ts';
import { refOf, StepFailure } from '../steps/closing.ts';

export function distinctAgents(agents: Agent[]): Agent[] {
  return [
    ...new Map(agents.map((agent) => [JSON.stringify([agent.principal, agent.agent_id]), agent])).values(),
  ];
}

export function checkRoomForItems(run: Run, count: number): void {
  if (run.items.length - run.unclaimed + count > limits.run_work_items.max) {
    throw new StepFailure(limitFailure('run_work_items', `Opening ${count} more work items`));
  }
}

type ItemDetails = Pick<RunEventOf<'WorkItemOpened'>, 'prompt' | 'index' | 'seat' | 'command' | 'push'>;

export function openItems(
  run: Run,
  step: Step,
  items: ItemDetails[],
  nowMs: number,
  excluded: Agent[] = [],
): RunEvent[] {
  checkBudgetForItems(run, items.length, nowMs);
  checkRoomForItems(run, items.length);
  const work = workOf(step);
  const { key: role, capabilities, distinct_by } = work.role;
  const runner = runnerNeedsOf(run, work);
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

/** What an item asks of a claimer right now. */
export function needsOf(item: WorkItem): Requirements {
  const { requirements, work } = item;
  return work.seatedWith
    ? { ...requirements, excluded: [...requirements.excluded, ...work.seatedWith(item)] }
    : requirements;
}
