import {
  changedSummary,
  queuedSummary,
  type TaskEvent,
  type TaskOrder,
  type TaskSummary,
  taskStream,
} from '@synod/contracts';
import type { Aggregate, EventOrigin } from '@synod/eventing';

type Fields<Type extends TaskEvent['type']> = Omit<Extract<TaskEvent, { type: Type }>, 'type'>;

export type TaskGrant = Fields<'TaskLeased'>;
export type Stop = 'cancel' | 'kill';

/** It is replaced, never changed, so an answer may share it. */
export interface Task {
  readonly summary: TaskSummary;
  readonly order: TaskOrder;
  readonly needs: string[];
  readonly traceparent?: string;
  /** Kept after the end, as it names the runner that can revert. */
  readonly lease?: TaskGrant;
  readonly workspace_path?: string;
  readonly stop?: Stop;
  readonly end?: Fields<'TaskEnded'>;
  /** Whether its runner has reported after the end. */
  readonly isRecovered?: boolean;
  readonly revert?: Fields<'TaskReverted'>;
}

function changeOf({ end }: Task, event: TaskEvent): Partial<Task> {
  switch (event.type) {
    case 'TaskLeased':
      return { lease: event };
    case 'TaskRequeued':
      return { lease: undefined };
    case 'TaskStarted':
      return { workspace_path: event.workspace_path };
    case 'TaskCancelRequested':
      return { stop: event.force ? 'kill' : 'cancel' };
    case 'TaskEnded':
      return { end: event };
    case 'TaskRecovered': {
      const { type: _type, ...report } = event;
      return { end: end && { ...end, ...report }, isRecovered: true };
    }
    case 'TaskReverted':
      return { revert: event };
    case 'TaskQueued':
      return {};
  }
}

export interface TaskStream {
  key: string;
  task?: Task;
}

function evolve({ key, task }: TaskStream, event: TaskEvent, { actor, at_ms }: EventOrigin): TaskStream {
  if (event.type === 'TaskQueued') {
    const { order, needs, traceparent } = event;
    return { key, task: { summary: queuedSummary(key, event, actor, at_ms), order, needs, traceparent } };
  }
  return {
    key,
    task: task && { ...task, ...changeOf(task, event), summary: changedSummary(task.summary, event, at_ms) },
  };
}

const BASE_BYTES = 4096;

export const taskAggregate: Aggregate<TaskStream, TaskEvent> = {
  kind: taskStream,
  initial: ({ key }) => ({ key }),
  evolve,
  weigh: ({ task }) => BASE_BYTES + 2 * (task?.order.prompt.length ?? 0),
  hasEnded: ({ task }) => task?.end !== undefined,
  traceparent: ({ task }) => task?.traceparent,
};
