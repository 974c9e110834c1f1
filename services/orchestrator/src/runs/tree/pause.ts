import { Refusal, type RunEvent, type RunEventOf, type WaitingOn } from '@synod/contracts';
import type { EventOrigin } from '@synod/eventing';
import { holdItems } from '../budget/reserves.ts';
import type { Run } from '../state.ts';
import { giveOrder } from './children.ts';
import type { Order } from './orders.ts';

export function pause(run: Run, reason: string | null): RunEvent[] {
  if (run.phase !== 'held' && run.phase !== 'active')
    throw new Refusal(
      'state.conflict',
      `The run is ${run.status}.`,
      'Only a run that has not ended can be paused.',
    );
  return run.pauses.own ? [] : [{ type: 'RunPaused', reason }];
}

/** A run that an ancestor holds paused stays so. */
export function resume(run: Run, nowMs: number): RunEvent[] {
  if (!run.pauses.own) return [];
  return [{ type: 'RunResumed' }, ...(run.pauses.inherited ? [] : afterPause(run, nowMs))];
}

export function inheritPause(run: Run, order: Order['pause'], nowMs: number): RunEvent[] {
  const { own, inherited, inherited_change } = run.pauses;
  if (!order || order.change <= inherited_change) return [];
  const resumes = inherited && !order.pause && !own;
  return [{ type: 'PauseInherited', ...order }, ...(resumes ? afterPause(run, nowMs) : [])];
}

function afterPause(run: Run, nowMs: number): RunEvent[] {
  return [...run.running].flatMap((step) => step.behaviour.afterPause?.(step, nowMs) ?? []);
}

/** Takes a paused run's items off offer. They come back as any that are held do. */
export function holdWork(run: Run): RunEvent[] {
  if (!run.pause) return [];
  const steps = [...run.running];
  if (steps.reduce((held, step) => held + step.held.size, 0) === run.open.size) return [];
  return steps.flatMap((step) => holdItems(step, (item) => item.status === 'open' && !step.held.has(item)));
}

export function evolvePause(
  run: Run,
  event: RunEventOf<'RunPaused' | 'RunResumed' | 'PauseInherited'>,
  { actor }: EventOrigin,
): void {
  const { pauses } = run;
  if (event.type === 'PauseInherited') {
    pauses.inherited = event.pause;
    pauses.inherited_change = event.change;
  } else {
    pauses.own =
      event.type === 'RunPaused' ? { run_id: run.id, by: actor.principal, reason: event.reason } : null;
  }
  run.pause = pauses.own ?? pauses.inherited;
  pauses.changes++;
  for (const child of run.children.live) giveOrder(run, child);
}

export function pauseWaits({ id, pause, phase }: Run): WaitingOn[] {
  if (!pause || (phase !== 'active' && phase !== 'held')) return [];
  const [what, which] =
    pause.run_id === id ? ['The run', 'it'] : [`Its ancestor ${pause.run_id}`, 'that run'];
  const why = pause.reason ? `: ${pause.reason}` : '.';
  return [
    {
      reason: 'paused',
      message: `${what} was paused by ${pause.by} until council.advance_run resumes ${which}${why}`,
    },
  ];
}
