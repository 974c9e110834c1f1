import { endedTaskStatus, type TaskEvent, type TaskUsage } from '@synod/contracts';
import type { Metrics } from '@synod/telemetry';
import type { CommitMeter } from '../metered.ts';
import type { TaskStream } from './state.ts';

const kind = 'task';
const queue = 'jobs';

export function taskMeter(metrics: Metrics): CommitMeter<TaskStream, TaskEvent> {
  const ended = (status: string, count: number): void =>
    metrics.runsEnded.inc({ kind, status: status.toLowerCase() }, count);
  const expired = (count: number): void => metrics.leaseExpiries.inc({ queue, reason: 'expired' }, count);
  for (const status of endedTaskStatus.options) ended(status, 0);
  expired(0);
  countSpend(metrics);

  return ({ task: before }, nowMs) => {
    const counted = before?.end?.usage;
    return ({ task }, events) =>
      () => {
        for (const event of events) {
          if (event.type === 'TaskLeased' && task) {
            const waitMs = nowMs - Date.parse(task.summary.created_at);
            metrics.claimSeconds.observe({ queue }, Math.max(0, waitMs) / 1000);
          }
          if (event.type === 'TaskEnded') ended(event.status, 1);
          if (event.type === 'TaskEnded' || event.type === 'TaskRecovered')
            countSpend(metrics, event.usage, counted);
          if (endsSilentLease(event)) expired(1);
        }
      };
  };
}

/** A runner that stops a task itself has its own report, and knows what the task changed. */
function endsSilentLease(event: TaskEvent): boolean {
  if (event.type === 'TaskRequeued') return event.reason === 'expired';
  return event.type === 'TaskEnded' && event.error?.code === 'task.interrupted' && !event.changes_known;
}

/** A runner that comes back reports the whole again, of which the part in its last heartbeat has been counted. */
function countSpend(metrics: Metrics, usage?: TaskUsage, counted?: TaskUsage): void {
  metrics.spentTokens.inc({ kind }, Math.max(0, (usage?.tokens ?? 0) - (counted?.tokens ?? 0)));
  metrics.spentUsd.inc({ kind }, Math.max(0, (usage?.cost_usd ?? 0) - (counted?.cost_usd ?? 0)));
}
