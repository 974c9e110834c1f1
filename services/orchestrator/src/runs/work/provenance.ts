import type { Agent } from '@synod/contracts';
import type { Behaviour } from '../behaviour.ts';
import { lineageOf } from '../code/heads.ts';
import { completionsOf } from '../lookup.ts';
import type { Run, Step } from '../state.ts';
import { latestOf } from '../steps/reads.ts';
import { predecessorsOf, upstreamOf } from '../steps/sources.ts';
import { distinctAgents } from './items.ts';

/** A command has work items too, but no agent does them. */
export function isWorkedByAgents({ work, authors }: Behaviour): boolean {
  return authors !== undefined || (work !== undefined && !work.runnerNeeds);
}

/** The nearest steps that agents worked, looking back from these through all the others. */
function trace(steps: Step[], inputsOf: (step: Step) => Step[]): Step[] {
  const reached = new Set(steps);
  for (const step of reached) {
    if (!isWorkedByAgents(step.behaviour)) for (const input of inputsOf(step)) reached.add(input);
  }
  return [...reached].filter(({ behaviour }) => isWorkedByAgents(behaviour));
}

/** All the work that may be in these steps' outputs, whether it came by an edge or by an expression. */
export function workBehind(steps: Step[]): Step[] {
  return trace(steps, ({ sources, read = [] }) => [...sources, ...read]);
}

function makersOfCode({ code }: Run, { heads }: Step): Step[] {
  return code ? lineageOf(code, heads).flatMap(({ artifact_id }) => code.made_by.get(artifact_id) ?? []) : [];
}

function authorsOf(steps: Step[]): Agent[] {
  return distinctAgents(
    steps.flatMap((step) => step.behaviour.authors?.(step) ?? completionsOf(step).map(({ agent }) => agent)),
  );
}

/** A reviewer's own earlier verdicts are not under review, so that one agent can review every pass of a loop. */
export function authorsOfOutputs(review: Step, seen: Step[]): Agent[] {
  return authorsOf(workBehind(seen).filter(({ node }) => node !== review.node));
}

/** Those whose work a review that opens now will see: in its context, in its prompt, or in the code. */
export function authorsSeenBy(run: Run, review: Step): Agent[] {
  const seesAll = run.harness.policies.context.sections.includes('all_steps');
  const seen = [
    ...upstreamOf(review),
    ...latestOf(run, seesAll ? [...run.latest.keys()] : (review.behaviour.reads ?? [])),
  ];
  return distinctAgents([
    ...authorsOfOutputs(review, seen),
    ...authorsOf(workBehind(makersOfCode(run, review))),
  ]);
}

/** The work that an approval's subject is made from. Work that merely came before it changes nothing in it. */
export function workInSubject(run: Run, asked: Step): Step[] {
  const subjectOf = (step: Step): Step[] =>
    step.behaviour.subjectFrom?.(run) ?? [...predecessorsOf(step), ...makersOfCode(run, step)];
  return trace(subjectOf(asked), (step) =>
    step.approval
      ? subjectOf(step)
      : [...(step.read ?? []), ...(step.behaviour.work ? makersOfCode(run, step) : [])],
  );
}
