import { childId, need, type RunEvent } from '@synod/contracts';
import type { HarnessNode } from '@synod/harness';
import { findWork } from '../nodes/agent.ts';
import type { Run, Step } from '../state.ts';
import { failStep, refOf } from '../steps/closing.ts';
import { type Code, diffOf } from './state.ts';
import { runnerNeedsOf } from './workspace.ts';

/** Whether a node is shown the code, or hands it out as the run's. */
function seesCode(node: HarnessNode): boolean {
  if (node.type === 'end') return node.status === 'completed';
  return node.type === 'human_gate' || findWork(node) !== undefined;
}

/** After parallel branches or an outside agent's change set, nobody has the whole diff yet. */
function lacksDiff(code: Code, { heads, node }: Step): boolean {
  return heads.length > 0 && !diffOf(code, heads) && seesCode(node);
}

/** An outside agent cannot pin the ref, and its changes must not rest on a branch that moves. */
function lacksCommit(run: Run, code: Code, { node }: Step): boolean {
  return code.workspace.commit === null && findWork(node) !== undefined && !runnerNeedsOf(run, node);
}

/**
 * Has a runner supply what a step lacks of the code, which is also where a clash comes to light.
 * Undefined once the step may go on.
 */
export function awaitJoin(run: Run, step: Step): RunEvent[] | undefined {
  const { code } = run;
  if (step.join?.error) return failStep(step, step.join.error);
  if (step.join) return step.join.completion ? undefined : [];
  if (!code || !(lacksDiff(code, step) || lacksCommit(run, code, step))) return undefined;
  const runner = { needs: [need.project(code.workspace.project)], only: true };
  return [
    {
      type: 'WorkItemOpened',
      work_item_id: childId('work', run.key, run.items.length + 1),
      ...refOf(step),
      kind: 'join',
      requirements: { role: 'join', capabilities: [], distinct_by: 'agent', excluded: [], runner },
    },
  ];
}
