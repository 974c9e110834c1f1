import {
  type getTaskStatus,
  isoTime,
  type Output,
  offersOf,
  type RunnerProfile,
  type revertSubagentRun,
  type TaskFindings,
  type TaskOrder,
  type TaskResult,
  type TaskStatus,
} from '@synod/contracts';
import { contextOf, formatTraceparent, parseTraceparent } from '@synod/telemetry';
import type { Heartbeat } from '../liveness/heartbeats.ts';
import type { Report } from './reports.ts';
import type { Task } from './state.ts';

const TAIL_LENGTH = 2000;
const QUIET_AFTER_MS = 30_000;

const WAIT = 'Call get_task_status with this run_id and wait_ms 45000; it answers as soon as the task ends.';
const nextActions: Record<TaskStatus, string> = {
  QUEUED: WAIT,
  RUNNING: WAIT,
  COMPLETED:
    'Read the summary and changed_files with get_task_result. revert_subagent_run undoes the changes.',
  FAILED:
    'Read the error with get_task_result; include_output adds the logs. Any changes made are still there.',
  CANCELLED: 'get_task_result lists what it had changed by then, and revert_subagent_run undoes that.',
  INTERRUPTED:
    'It is not run again by itself. Look at the workspace, which may be half changed, before you start it anew.',
};

type Kept = Pick<Output<typeof revertSubagentRun>, 'kept_commits' | 'kept_refs' | 'warnings'>;
type Status = Output<typeof getTaskStatus>;

export function standingOf({
  summary: { run_id, status },
  end,
}: Task): Pick<Status, 'run_id' | 'status' | 'is_terminal' | 'next_action'> {
  const next_action = nextActions[status === 'INTERRUPTED' && end?.changes_known ? 'CANCELLED' : status];
  return { run_id, status, is_terminal: end !== undefined, next_action };
}

/** What a revert leaves, as far as the task's report tells it. */
export function keptOf({ commits, ref_changes, later_changes, risk_flags }: TaskFindings): Kept {
  const warnings: string[] = [];
  if (later_changes.length > 0) {
    warnings.push(
      "The files in the task's later_changes were written after its agent had ended, and are left as they are.",
    );
  }
  if (risk_flags.includes('git_history_truncated'))
    warnings.push('The task made more commits or refs than are named.');
  return { kept_commits: commits, kept_refs: ref_changes, warnings };
}

export function taskWarningsOf({ profile, mode }: TaskOrder): string[] {
  return profile === 'implement' && mode === 'read-only'
    ? [
        'The profile is implement but the mode is read-only, so the agent cannot change files. Set mode to workspace-write.',
      ]
    : [];
}

export function resultOf(task: Task, { findings }: Report): TaskResult {
  return {
    ...findings,
    error: task.end?.error ?? null,
    changed_files_available: task.end?.changes_known ?? false,
    warnings: [...taskWarningsOf(task.order), ...findings.warnings],
  };
}

function signalOf(task: Task, heartbeat: Heartbeat | undefined, nowMs: number): Status['progress_signal'] {
  if (task.end) return 'ended';
  if (task.summary.status === 'QUEUED') return 'queued';
  if (task.stop) return 'cancelling';
  const lastMs = heartbeat?.output_at_ms ?? Date.parse(task.summary.started_at ?? '');
  if (nowMs - lastMs > QUIET_AFTER_MS) return 'quiet';
  return heartbeat?.output_at_ms ? 'active' : 'starting';
}

export function queueReasonOf(task: Task, heartbeat: Heartbeat | undefined, live: RunnerProfile[]): string {
  if (task.lease)
    return (
      heartbeat?.waiting_for ?? `The runner ${task.lease.runner} has taken it and is preparing its workspace.`
    );
  const able = live.filter((runner) => task.needs.every((word) => offersOf(runner).includes(word)));
  return able.length === 0
    ? 'No runner that can take it is connected. It starts when one is.'
    : `It waits for a free slot on ${able.map(({ name }) => name).join(' or ')}.`;
}

export function taskProgressOf(
  task: Task,
  { heartbeat, report }: { heartbeat?: Heartbeat; report: Report },
  nowMs: number,
): Omit<Status, 'queue_reason'> {
  const output = report.logs.executor_log || report.logs.stdout || report.logs.stderr;
  const liveAt = heartbeat?.output_at_ms ? isoTime(heartbeat.output_at_ms) : null;
  return {
    ...standingOf(task),
    can_cancel: !task.end,
    progress_signal: signalOf(task, heartbeat, nowMs),
    recent_output_tail: output.slice(-TAIL_LENGTH).replace(/^\p{Cs}/u, ''),
    log_updated_at: task.end && output ? task.summary.ended_at : liveAt,
    changed_files_available: task.end?.changes_known ?? false,
    usage: report.findings.usage,
  };
}

/** Names the span of the task's latest lease. */
export function attemptTraceparentOf({ traceparent, lease }: Task): string | undefined {
  const root = parseTraceparent(traceparent);
  return root && lease && formatTraceparent(contextOf(root, lease.token_hash));
}
