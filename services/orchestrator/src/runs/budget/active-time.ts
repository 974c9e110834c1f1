import { lacksSlot } from '../concurrency.ts';
import type { Run, Step } from '../state.ts';

/** A run's duration leaves out the time that it is queued or paused, or that all of its steps are in a wait that is free. */
export function shouldClockRun(run: Run): boolean {
  const { phase, running } = run;
  if (phase !== 'active' || lacksSlot(run) || (run.pause && run.leased.size === 0)) return false;
  for (const step of running) if (!stopsClock(step)) return true;
  return running.size === 0;
}

export function stopsClock(step: Step): boolean {
  return step.approval?.view.status === 'pending' || (step.behaviour.stopsClock?.(step) ?? false);
}

export function activeMsAt({ clock }: Pick<Run, 'clock'>, nowMs: number): number {
  return clock.active_ms + (clock.runs ? Math.max(0, nowMs - clock.since_ms) : 0);
}

export function setClock(run: Run, runs: boolean, atMs: number): void {
  run.clock = { runs, since_ms: atMs, active_ms: activeMsAt(run, atMs) };
}
