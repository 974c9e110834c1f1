import {
  type EndedTaskStatus,
  Refusal,
  type TaskError,
  type TaskEvent,
  type TaskUsage,
} from '@synod/contracts';
import { sha256 } from '@synod/eventing';
import { jobLeaseLost } from '../jobs.ts';
import type { Task, TaskGrant } from './state.ts';

function hasStarted(task: Task): boolean {
  return task.workspace_path !== undefined;
}

export function grant(task: Task, lease: Omit<TaskGrant, 'expires_at_ms'>, nowMs: number): TaskEvent[] {
  if (task.lease || task.end) return [];
  return [{ type: 'TaskLeased', ...lease, expires_at_ms: nowMs + lease.lease_sec * 1000 }];
}

export function isHeldWith(task: Task, token: string): boolean {
  return task.lease?.token_hash === sha256(token);
}

export function currentTaskLease(task: Task, token: string): TaskGrant {
  if (!task.lease || !isHeldWith(task, token)) throw jobLeaseLost('task', 'unknown');
  if (task.end) throw jobLeaseLost('task', 'ended');
  return task.lease;
}

export function markStarted(task: Task, token: string, workspace_path: string): TaskEvent[] {
  currentTaskLease(task, token);
  return hasStarted(task) ? [] : [{ type: 'TaskStarted', workspace_path }];
}

export function release(task: Task, token: string): TaskEvent[] {
  currentTaskLease(task, token);
  if (!hasStarted(task)) return [{ type: 'TaskRequeued', reason: 'released' }];
  throw new Refusal('state.conflict', 'The task has started, so it is never run again.', 'Finish it.');
}

/** A task that has not started ends at once. Any other ends when its runner says that no process is left. */
export function requestStop(task: Task, force: boolean): TaskEvent[] {
  if (task.end || task.stop === 'kill' || (task.stop && !force)) return [];
  const request: TaskEvent = { type: 'TaskCancelRequested', force };
  return hasStarted(task) ? [request] : [request, unreported('CANCELLED', null, null)];
}

export function finish(task: Task, token: string, end: NonNullable<Task['end']>): TaskEvent[] {
  if (isHeldWith(task, token) && task.end?.report_id === end.report_id) return [];
  if (isHeldWith(task, token) && awaitsRunner(task)) {
    const { status, error, ...report } = end;
    // The task stays interrupted, whatever became of its agent, so only the reason for that may be replaced.
    const reason = status === 'INTERRUPTED' ? error : (task.end?.error ?? null);
    return [{ type: 'TaskRecovered', ...report, error: reason }];
  }
  currentTaskLease(task, token);
  if (end.status === 'INTERRUPTED' && !hasStarted(task))
    return [{ type: 'TaskRequeued', reason: 'released' }];
  return [{ type: 'TaskEnded', ...end }];
}

/** Whether a task was closed without its runner, which can still tell what it changed. */
export function awaitsRunner({ end, isRecovered }: Task): boolean {
  return end?.status === 'INTERRUPTED' && !end.changes_known && !isRecovered;
}

/** What becomes of a task whose runner is gone. One that has started may have half changed its workspace. */
export function abandon(
  task: Task,
  lease: TaskGrant,
  report_id: string | null,
  usage?: TaskUsage,
): TaskEvent[] {
  if (task.end || task.lease?.token_hash !== lease.token_hash) return [];
  if (!hasStarted(task)) return [{ type: 'TaskRequeued', reason: 'expired' }];
  const error = {
    code: 'task.interrupted',
    message: `The runner ${lease.runner} went away while the task ran.`,
    hint: 'The workspace may be half changed. The runner records what changed when it comes back.',
  };
  return [{ ...unreported('INTERRUPTED', error, report_id), usage }];
}

function unreported(
  status: EndedTaskStatus,
  error: TaskError | null,
  report_id: string | null,
): Extract<TaskEvent, { type: 'TaskEnded' }> {
  return { type: 'TaskEnded', status, error, report_id, changes_known: false };
}

/** Returns the lease of the runner that has what the task replaced. */
export function checkRevertible(task: Task): TaskGrant | undefined {
  if (!task.end) {
    throw new Refusal(
      'state.conflict',
      `The task is ${task.summary.status}, and only one that has ended can be reverted.`,
      'Wait for it with get_task_status, or stop it with cancel_subagent_run.',
    );
  }
  if (!hasStarted(task)) return undefined;
  if (task.end.changes_known) return task.lease;
  if (awaitsRunner(task)) {
    throw new Refusal(
      'state.conflict',
      `What this task changed is not known until the runner ${task.summary.runner} is back.`,
      'Start that runner again, and revert once get_task_result says changed_files_available.',
    );
  }
  throw new Refusal(
    'state.conflict',
    'What this task changed is not known, as its runner could not look at the workspace afterwards.',
    'Compare the workspace with your version control.',
  );
}
