import { isFailedCommand, type RunView, type StepView, standingSteps } from '@synod/contracts';
import type { GraphProps, NodeState } from '../graph/graph.tsx';
import type { History } from './history.ts';

/**
 * A step is `running` from its start, and `completed` whatever it found. People want to know whether anyone is at work
 * on it, and whether it went well.
 */
export function shownStatus(step: StepView, { error }: RunView, history: History): string {
  if (step.outcome === 'rejected' || step.outcome === 'expired') return step.outcome;
  if (error?.details?.step_id === step.step_id || isFailedCommand(step)) return 'failed';
  if (step.status !== 'running') return step.outcome === 'exhausted' ? step.outcome : step.status;
  const open = (history.get(step.step_id) ?? [])
    .flatMap(({ spans }) => spans)
    .filter(({ toMs }) => toMs === undefined);
  const has = (kind: string): boolean => open.some((span) => span.kind === kind);
  if (has('approval')) return 'waiting_for_user';
  if (has('forge')) return 'waiting_for_forge';
  if (has('timer')) return 'waiting_for_timer';
  if (has('signal')) return 'waiting_for_signal';
  return has('queue') && !has('attempt') ? 'waiting_for_agent' : 'running';
}

/** The outcomes on which an edge without `on` is taken. */
const USUAL_OUTCOMES = ['done', 'decided', 'true', 'approved'];

function noteOn({ iteration, children }: StepView): string {
  const notes = [iteration > 1 && `#${iteration}`, children && `${children.completed}/${children.total}`];
  return notes.filter(Boolean).join(' ');
}

/** How far a run has come through its graph. A node shows its latest step. */
export function progressOf(run: RunView, history: History): Pick<GraphProps, 'states' | 'isTaken'> {
  const outcomes = new Set(
    run.steps.filter(({ superseded }) => !superseded).map(({ node, outcome }) => `${outcome} ${node}`),
  );
  const states = new Map<string, NodeState>();
  for (const step of standingSteps(run)) {
    states.set(step.node, {
      status: shownStatus(step, run, history),
      note: noteOn(step),
    });
  }
  return {
    states,
    isTaken: ({ from, on }) =>
      (on ? [on] : USUAL_OUTCOMES).some((outcome) => outcomes.has(`${outcome} ${from}`)),
  };
}
