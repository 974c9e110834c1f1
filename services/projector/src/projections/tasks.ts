import {
  changedSummary,
  queuedSummary,
  sortByTime,
  type TaskEvent,
  type TaskSummary,
  taskStream,
} from '@synod/contracts';
import type { View } from '@synod/eventing';
import type { Projection } from '../projection.ts';

export const tasksView: View<TaskSummary> = {
  name: 'tasks',
  filters: ['started_by', 'team', 'status', 'agent', 'project'],
  revision: 1,
};

export const taskProjection: Projection<{ key: string; summary?: TaskSummary }, TaskEvent> = {
  kind: taskStream,
  initial: ({ key }) => ({ key }),
  evolve({ key, summary }, event, { actor, at_ms }) {
    if (event.type === 'TaskQueued') return { key, summary: queuedSummary(key, event, actor, at_ms) };
    return { key, summary: summary && changedSummary(summary, event, at_ms) };
  },
  main: tasksView,
  mainRow({ key, summary }) {
    if (!summary) throw new Error('The stream does not start with TaskQueued.');
    return { sort: sortByTime(Date.parse(summary.created_at), key), body: summary };
  },
};
