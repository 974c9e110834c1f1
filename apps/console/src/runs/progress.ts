import type { RunView, StepView } from '@synod/contracts';
import type { GraphProps, NodeState } from '../graph/graph.tsx';
import type { History } from './history.ts';

/** A step is `running` from its start. People want to know whether anyone is at work on it. */
export function shownStatus(step: StepView, history: History): string {
  if (step.status === 'completed' && (step.outcome === 'rejected' || step.outcome === 'expired'))
    return step.outcome;
  if (step.status !== 'running') return step.status;
  const open = (history.get(step.step_id) ?? [])
    .flatMap(({ spans }) => spans)
    .filter(({ toMs }) => toMs === undefined);
  const has = (kind: string): boolean => open.some((span) => span.kind === kind);
  if (has('approval')) return 'waiting_for_user';
  if (has('timer')) return 'waiting_for_timer';
  if (has('signal')) return 'waiting_for_signal';
  return has('queue') && !has('attempt') ? 'waiting_for_agent' : 'running';
}

/** The outcomes on which an edge without `on` is taken. */
const USUAL_OUTCOMES = ['done', 'decided', 'true', 'approved'];

/** How far a run has come through its graph. A node shows its latest step. */
export function progressOf(run: RunView, history: History): Pick<GraphProps, 'states' | 'isTaken'> {
  const latest = new Map(run.steps.map((step) => [step.node, step]));
  const outcomes = new Set(run.steps.map(({ node, outcome }) => `${outcome} ${node}`));
  const states = new Map<string, NodeState>();
  for (const [node, step] of latest) {
    states.set(node, {
      status: shownStatus(step, history),
      note: step.iteration > 1 ? `#${step.iteration}` : undefined,
    });
  }
  return {
    states,
    isTaken: ({ from, on }) =>
      (on ? [on] : USUAL_OUTCOMES).some((outcome) => outcomes.has(`${outcome} ${from}`)),
  };
}
