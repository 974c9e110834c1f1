import { findTrace, type Home, isRefusal, numberOf } from '@synod/contracts';
import { handleMethod, type Route } from '@synod/eventing';
import { leasedJob } from '../../jobs.ts';
import type { Orchestrator } from '../../orchestrator.ts';
import { isHeldWith } from '../../tasks/rules.ts';
import type { Task } from '../../tasks/state.ts';
import { attemptTraceparentOf } from '../../tasks/views.ts';
import { childTarget } from '../engine/runs.ts';
import type { Run } from '../state.ts';
import { traceparentOf } from '../trace.ts';
import { findLease } from '../work/lease-token.ts';

export function traceRoutes({ runs, tasks }: Orchestrator): Route[] {
  return [
    handleMethod(findTrace, async ({ reach, id }) => {
      // A job's lease token has no item's number.
      const isOfTask = id.startsWith('task_') || (isLeaseToken(id) && numberOf(id) === 0);
      try {
        if (isOfTask) return { home: homeInTask(await tasks.read(leasedJob('task', reach, id)), id) };
        return { home: await runs.read(childTarget(reach, 'run', id), (run) => homeInRun(run, id)) };
      } catch (error) {
        if (isRefusal(error, 'not_found', 'auth.forbidden', 'lease.lost')) return { home: null };
        throw error;
      }
    }),
  ];
}

function isLeaseToken(id: string): boolean {
  return id.startsWith('lease_');
}

function homeInRun(run: Run, id: string): Home {
  const attributes = { 'synod.run_id': run.id };
  if (!isLeaseToken(id)) return { traceparent: traceparentOf(run, run.id), attributes };
  const { item, attempt, id: leaseId } = findLease(run, { lease_token: id });
  const place = { 'synod.node': item.step.node.key, 'synod.work_item_id': item.id, 'synod.attempt': attempt };
  return { traceparent: traceparentOf(run, leaseId), attributes: { ...attributes, ...place } };
}

function homeInTask(task: Task, id: string): Home | null {
  const traceparent = isHeldWith(task, id) ? attemptTraceparentOf(task) : task.traceparent;
  return traceparent ? { traceparent, attributes: { 'synod.run_id': task.summary.run_id } } : null;
}
