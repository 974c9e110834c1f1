import type { JsonObject, RunEvent } from '@synod/contracts';
import { type Effect, requestEffect, withdrawEffect } from '../../effects/state.ts';
import { stepOf } from '../lookup.ts';
import type { Run, Step } from '../state.ts';

/** An effect that only wakes its step when it is due. */
export const TIMER = 'timer';

/** A step has at most one effect of a kind. It is withdrawn when the step ends, unless a try has begun. */
export function requestStepEffect(step: Step, kind: string, due_at_ms?: number, args?: JsonObject): RunEvent {
  return requestEffect(idOf(step, kind), kind, { due_at_ms, args: { ...args, step_id: step.id } });
}

export function hasStepEffect(run: Run, step: Step, kind: string): boolean {
  return run.effects.has(idOf(step, kind));
}

function idOf(step: Step, kind: string): string {
  return `${kind}_${step.number}`;
}

export function ownerOf(run: Run, { args }: Effect): Step | undefined {
  return typeof args?.step_id === 'string' ? stepOf(run, args.step_id) : undefined;
}

/** The run of a stream that has an effect. */
export function runIn({ run, key }: { run?: Run; key: string }): Run {
  if (!run) throw new Error(`The stream ${key} has effects but no run.`);
  return run;
}

export function runAndStep({ run }: { run?: Run }, effect: Effect): [Run, Step] {
  const step = run && ownerOf(run, effect);
  if (!run || !step) throw new Error(`The effect ${effect.id} has no step.`);
  return [run, step];
}

export function withdrawIdleEffects(run: Run): RunEvent[] {
  return [...run.effects.values()].flatMap((effect) => {
    const step = ownerOf(run, effect);
    return step && step.status !== 'running' ? withdrawEffect(effect) : [];
  });
}
