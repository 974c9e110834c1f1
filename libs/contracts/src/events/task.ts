import { z } from 'zod';
import { endedTaskStatus, taskError, taskOrder, taskUsage } from '../tasks/fields.ts';
import { event, type StreamKind, streamKind } from './stream.ts';

const taskEvent = z.discriminatedUnion('type', [
  event('TaskQueued', {
    order: taskOrder,
    team: z.string().optional(),
    /** What a runner must offer to take it. */
    needs: z.array(z.string()),
    /** Names the task's root span. The commit's own names the caller's, if there was one. */
    traceparent: z.string().optional(),
  }),
  /** The runner may still wait for the task's turn in its workspace or its thread. */
  event('TaskLeased', {
    runner_id: z.string(),
    runner: z.string(),
    token_hash: z.string(),
    lease_sec: z.number(),
    expires_at_ms: z.number(),
  }),
  /** Only a task that has not started is ever offered again. */
  event('TaskRequeued', { reason: z.enum(['expired', 'released']) }),
  event('TaskStarted', { workspace_path: z.string() }),
  event('TaskCancelRequested', { force: z.boolean() }),
  event('TaskEnded', {
    status: endedTaskStatus,
    error: taskError.nullable(),
    /** The blob that holds the findings and the logs. */
    report_id: z.string().nullable(),
    /** Whether the runner compared the workspace before and after. */
    changes_known: z.boolean(),
    usage: taskUsage.optional(),
  }),
  /** The runner of an interrupted task has come back. Its report takes the place of the one at the end. */
  event('TaskRecovered', {
    error: taskError.nullable(),
    report_id: z.string().nullable(),
    changes_known: z.boolean(),
    /** The whole task's, and not only what came on top. */
    usage: taskUsage.optional(),
  }),
  event('TaskReverted', { files: z.number(), backup_artifact_id: z.string().nullable() }),
]);
export type TaskEvent = z.infer<typeof taskEvent>;

export const taskStream: StreamKind<TaskEvent> = streamKind('task', taskEvent, [{ TaskRecovered: 'new' }]);

const threadEvent = z.discriminatedUnion('type', [
  event('ThreadPlaced', { runner_id: z.string(), runner: z.string() }),
]);
export type ThreadEvent = z.infer<typeof threadEvent>;

/** One stream a thread. It says which runner has the agent's conversation on its disk. */
export const threadStream: StreamKind<ThreadEvent> = streamKind('thread', threadEvent);
