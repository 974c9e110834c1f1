import {
  type Budget,
  budgetLimits,
  type Failure,
  type FailureCode,
  failureCodes,
  isRefusal,
  type PublishedVersion,
  type Refusal,
  type RunEvent,
} from '@synod/contracts';
import { sha256 } from '@synod/eventing';
import { workspaceOf } from '../code/workspace.ts';
import { closePullRequests } from '../pull-request/closing.ts';
import { retry } from '../retry/retry.ts';
import type { Run } from '../state.ts';
import type { Order } from '../tree/orders.ts';
import { inheritPause } from '../tree/pause.ts';
import { excessOf } from './labels.ts';
import { cancel, createRun } from './lifecycle.ts';

/** What a child takes from its parent. */
export type Parent = Pick<Run, 'id' | 'created'>;

function abandonment(parent: Parent): string {
  return `Its step in the parent ${parent.id} was cancelled.`;
}

/** The first events of a child. One that cannot start is created all the same and fails, so that lists show why. */
export function createChild(
  version: PublishedVersion,
  parent: Parent,
  { run_id, isAbandoned, pause }: Order,
  start: NonNullable<Order['start']>,
): RunEvent[] {
  const { priority, labels, by, ancestors = [], trace_flags, requesters } = parent.created;
  const { step_id, index, traceparent, input, title = null, reserve, left } = start;
  const own = {
    input,
    title,
    priority,
    team: parent.created.team,
    ancestors: [...ancestors, parent.id],
    parent_step: { step_id, index, traceparent },
    trace_id: sha256(run_id).slice(0, 32),
    trace_flags,
    requesters,
  };
  const allLabels = { ...labels, ...start.labels };
  const fail = (error: Failure): RunEvent[] => [
    // Its labels may be what passed a limit.
    {
      type: 'RunCreated',
      ...version,
      ...own,
      labels: excessOf(allLabels) ? labels : allLabels,
    },
    { type: 'RunFailed', error, step_id: null },
  ];
  if (start.error) return fail(start.error);
  try {
    const [created, ...started] = createRun(version, {
      ...own,
      run_id,
      started_by: by,
      labels: start.labels,
      inherited_labels: labels,
      budget: reserve || left ? { ...left, ...reserve } : undefined,
      workspace: workspaceOf(start.workspace),
      hold: false,
    });
    if (isAbandoned) return [created, { type: 'RunCancelled', reason: abandonment(parent) }];
    return pause ? [created, { type: 'PauseInherited', ...pause }, ...started] : [created, ...started];
  } catch (error) {
    if (!isRefusal(error)) throw error;
    return fail(failureFrom(error));
  }
}

function failureFrom({ code, message, details }: Refusal): Failure {
  return {
    code: Object.hasOwn(failureCodes, code) ? (code as FailureCode) : 'expression.failed',
    message,
    details,
  };
}

/** What an order changes in a child that exists. Its retry may be refused, as anybody's may. */
export function obey(run: Run, parent: Parent, order: Order, nowMs: number): RunEvent[] {
  return [...steered(run, parent, order, nowMs), ...(order.closesPullRequests ? closePullRequests(run) : [])];
}

function steered(run: Run, parent: Parent, order: Order, nowMs: number): RunEvent[] {
  if (!order.isAbandoned) return [...inheritPause(run, order.pause, nowMs), ...retried(run, order.retry)];
  if (run.phase === 'active' || run.phase === 'held') return cancel(run, abandonment(parent));
  const { live, areAbandoned } = run.children;
  return live.size > 0 && !areAbandoned ? [{ type: 'ChildrenAbandoned' }] : [];
}

function retried(run: Run, order: Order['retry']): RunEvent[] {
  if (run.phase !== 'failed' || order?.retries !== run.retries.length) return [];
  return retry(run, { budget: order.left && withinVersion(run, order.left) }, { roles: ['operator'] });
}

function withinVersion({ harness }: Run, asked: Budget): Budget {
  const limited = budgetLimits.flatMap((limit) => {
    const max = asked[limit];
    return max === undefined ? [] : [[limit, Math.min(max, harness.policies.budget[limit] ?? max)]];
  });
  return Object.fromEntries(limited);
}
