import type { RunStatus } from '@synod/contracts';
import type { Run } from '../state.ts';

/** A run's duration leaves out the time that it is queued or waits for a person. */
export function isClockRunning(status: RunStatus): boolean {
  return status === 'running' || status === 'waiting_for_agent';
}

export function activeMsAt(run: Run, nowMs: number): number {
  return run.active_ms + (isClockRunning(run.status) ? Math.max(0, nowMs - run.status_since_ms) : 0);
}
