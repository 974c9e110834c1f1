import type { RunEvent } from '@synod/contracts';
import { ExpressionError } from '@synod/harness';
import { awaitJoin } from '../nodes/join.ts';
import type { Run, Step } from '../state.ts';
import { failStep, StepFailure } from '../steps/closing.ts';

/** What a running step does next; nothing while it waits. */
export function advanceStep(run: Run, step: Step, nowMs: number): RunEvent[] {
  try {
    return awaitJoin(run, step) ?? step.behaviour.advance(run, step, nowMs);
  } catch (error) {
    if (error instanceof StepFailure) return failStep(step, error.failure);
    if (error instanceof ExpressionError)
      return failStep(step, { code: 'expression.failed', message: error.message });
    throw error;
  }
}
