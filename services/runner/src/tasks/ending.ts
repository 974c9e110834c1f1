import { type EndedTaskStatus, isRefusal, type TaskError } from '@synod/contracts';
import type { ExecutorFailure, ExecutorResult } from '../executors/index.ts';
import { WorkspaceFailure } from '../workspace/index.ts';
import type { StopCause } from './lease.ts';

export interface Ending {
  status: EndedTaskStatus;
  error?: TaskError;
}

const LONGEST_MESSAGE = 10_000;
const LONGEST_HINT = 2000;

const failureCodes: Record<ExecutorFailure['kind'], string> = {
  not_started: 'executor.unavailable',
  rate_limited: 'executor.rate_limited',
  failed: 'executor.failed',
};

/** An error that Synod will take, however much an agent had to say. */
export function bounded({ message, hint, ...rest }: TaskError): TaskError {
  return { ...rest, message: message.slice(0, LONGEST_MESSAGE), hint: hint?.slice(0, LONGEST_HINT) };
}

function failed(code: string, message: string, hint?: string): Ending {
  return { status: 'FAILED', error: bounded({ code, message, hint }) };
}

export function stoppedEnding(cause: StopCause | undefined, timeoutSec: number): Ending {
  if (cause === 'cancelled') return { status: 'CANCELLED' };
  if (cause === 'timeout') {
    const hint = "Split the task, or raise task_timeout_sec in the runner's config.";
    return failed('task.timeout', `The agent was stopped after ${timeoutSec} seconds.`, hint);
  }
  const message =
    cause === 'draining'
      ? 'The runner was shut down while the task ran.'
      : 'The runner lost touch with Synod, so it stopped the agent.';
  return interrupted(message, true);
}

export function recoveredEnding(changesKnown: boolean): Ending {
  return interrupted('The runner went away while the task ran, and has come back.', changesKnown);
}

function interrupted(message: string, changesKnown: boolean): Ending {
  const hint = changesKnown
    ? 'changed_files lists what was done by then. Revert it, or go on from there with a new task.'
    : 'The workspace may be half changed. Look at it before you run the task again.';
  return { status: 'INTERRUPTED', error: { code: 'task.interrupted', message, hint } };
}

/** An agent that finished before a stop reached it has finished. */
export function agentEnding(
  result: ExecutorResult,
  cause: StopCause | undefined,
  timeoutSec: number,
): Ending {
  if (result.outcome === 'failed') return failed(failureCodes[result.failure.kind], result.failure.message);
  return result.outcome === 'completed' ? { status: 'COMPLETED' } : stoppedEnding(cause, timeoutSec);
}

/** Undefined for a bug. */
export function thrownEnding(error: unknown): Ending | undefined {
  if (isRefusal(error)) return failed(error.code, error.message, error.hint);
  return error instanceof WorkspaceFailure ? failed(error.code, error.message) : undefined;
}

export function faultEnding(): Ending {
  return failed('internal', 'The runner met an unexpected fault.', "The runner's log has the cause.");
}
