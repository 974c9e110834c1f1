import { childId, need, type RunEvent, type RunEventOf } from '@synod/contracts';
import type { Work } from '../behaviour.ts';
import { moveDueBefore } from '../code/branch.ts';
import { diffOf } from '../code/heads.ts';
import { runnerNeedsOf } from '../code/workspace.ts';
import type { Code, Run, Step } from '../state.ts';
import { failStep, refOf } from '../steps/closing.ts';

const KIND = 'join';

/** A join is no node, but work that any step may need done before its own. */
const joinWork: Work = {
  role: { key: KIND, capabilities: [], distinct_by: 'agent' },
  writesCode: false,
  runnerNeeds: (project) => [need.project(project)],
  brief: () => ({
    prompt:
      'Pin workspace.ref if there is no commit yet, carry workspace.change_sets onto any workspace.carry_to, and merge them.',
    next_action: 'Call work.complete, with the whole diff as diff if there are change sets.',
    output_schema: null,
  }),
  checkOutput() {},
};

/** The rules of an item that is a join. */
export function joinWorkOf({ kind }: RunEventOf<'WorkItemOpened'>): Work | undefined {
  return kind === KIND ? joinWork : undefined;
}

/** After parallel branches or an outside agent's change set, nobody has the whole diff yet. */
function lacksDiff(code: Code, { heads, behaviour: { work, seesCode } }: Step): boolean {
  return heads.length > 0 && !diffOf(code, heads) && Boolean(work ?? seesCode);
}

/** An outside agent cannot pin the ref, and its changes must not rest on a branch that moves. */
function lacksCommit(run: Run, code: Code, { behaviour: { work } }: Step): boolean {
  return code.workspace.commit === null && work !== undefined && !runnerNeedsOf(run, work);
}

/** One join carries the code for all steps, and the others wait for it. */
function lacksCarry({ carry_to }: Code, { behaviour: { work, seesCode } }: Step): boolean {
  return carry_to !== undefined && Boolean(work ?? seesCode);
}

/**
 * Has a runner supply what a step lacks of the code, which is also where a clash comes to light.
 * Undefined once the step may go on.
 */
export function awaitJoin(run: Run, step: Step): RunEvent[] | undefined {
  const { code } = run;
  if (step.join?.error) return failStep(step, step.join.error);
  if (step.join) return step.join.completion ? undefined : [];
  if (!code) return undefined;
  const carry_to = code.carry_to === undefined ? moveDueBefore(run, code, step) : undefined;
  if (!(carry_to || lacksDiff(code, step) || lacksCommit(run, code, step) || lacksCarry(code, step)))
    return undefined;
  if (code.carry_to !== undefined && [...run.running].some(({ join }) => join)) return [];
  const runner = runnerNeedsOf(run, joinWork);
  return [
    {
      type: 'WorkItemOpened',
      work_item_id: childId('work', run.key, run.items.length + 1),
      ...refOf(step),
      kind: KIND,
      requirements: { role: KIND, capabilities: [], distinct_by: 'agent', excluded: [], runner },
      carry_to,
    },
  ];
}
