import { jsonBytes, type RunEventOf } from '@synod/contracts';
import { childOf, stepOf } from '../lookup.ts';
import type { Child, Run, Siblings, Step } from '../state.ts';
import { reserveLeftOf } from './share.ts';
import { sortIn } from './siblings.ts';
import { isOver, NO_USAGE, plus, standingOf } from './state.ts';

type ChildEvent = RunEventOf<
  'ChildRequested' | 'ChildRetried' | 'ChildReported' | 'OrdersDelivered' | 'ChildrenAbandoned'
>;

/** What a parent knows of its children, and what it has yet to tell them. */
export function evolveChildren(run: Run, event: ChildEvent): void {
  switch (event.type) {
    case 'ChildRequested':
      add(run, event);
      break;
    case 'ChildRetried': {
      const child = childOf(run, event.run_id);
      child.retry = { retries: child.report?.retries ?? 0, left: event.left, order: giveOrder(run, child) };
      if (child.oldFailure) child.oldFailure.isTried = true;
      account(run, child);
      break;
    }
    case 'ChildReported':
      hear(run, childOf(run, event.run_id), event);
      break;
    case 'OrdersDelivered':
      for (const [id, orders] of Object.entries(event.orders)) {
        const child = childOf(run, id);
        if (orders === child.orders) run.children.awaitingOrders.delete(child);
        if (child.retry && orders >= child.retry.order) child.retry = undefined;
        account(run, child);
      }
      break;
    case 'ChildrenAbandoned':
      abandonChildren(run);
      break;
    default:
      event satisfies never;
  }
}

/** Has the live children of a step cancelled. Without a step it is all of the run's, and any that come back to life. */
export function abandonChildren(run: Run, step?: Step): void {
  if (!step) run.children.areAbandoned = true;
  for (const child of run.children.live) {
    if (child.isAbandoned || (step && child.siblings.step !== step)) continue;
    child.isAbandoned = true;
    giveOrder(run, child);
  }
}

/** An order holds all that is wanted of the child by then, so only the latest need arrive. Gives its number. */
export function giveOrder(run: Run, child: Child): number {
  run.children.awaitingOrders.add(child);
  return ++child.orders;
}

function add(run: Run, start: RunEventOf<'ChildRequested'>): void {
  const { run_id: id, index, reserve } = start;
  const siblings = stepOf(run, start.step_id).own as Siblings;
  const child: Child = {
    id,
    siblings,
    index,
    start,
    reserve,
    reserved: NO_USAGE,
    orders: 0,
    isAbandoned: false,
  };
  siblings.latest[index] = child;
  run.children.all.set(id, child);
  run.data_bytes += jsonBytes(start);
  giveOrder(run, child);
  account(run, child);
}

function hear(
  run: Run,
  child: Child,
  { report: { output, ...report }, added }: RunEventOf<'ChildReported'>,
): void {
  const { children } = run;
  const before = { isLive: children.live.has(child), retries: child.report?.retries ?? 0 };
  child.start = undefined;
  child.report = report;
  if (output !== undefined) {
    const pair = { run_id: child.id, output };
    child.result = { output: pair, output_bytes: jsonBytes(pair) };
    run.data_bytes += child.result.output_bytes;
  }
  run.data_bytes += jsonBytes(report.error);
  children.usage = plus(children.usage, added);
  child.siblings.cost_micro_usd += added.cost_micro_usd;
  account(run, child);

  // It was retried by hand, or a descendant was, and it has missed the orders that went to those who were live.
  if (!children.live.has(child) || (before.isLive && before.retries === report.retries)) return;
  // The cancelled steps of a failed run go on when it is retried, and their children then count.
  child.isAbandoned ||=
    children.areAbandoned || (child.siblings.step.status === 'cancelled' && run.phase !== 'failed');
  if (child.isAbandoned || run.pauses.changes > 0) giveOrder(run, child);
}

/** The one place that keeps the sets and sums in step with a child. */
function account({ children }: Run, child: Child): void {
  if (!isOver(standingOf(child)) || child.report?.has_live_descendants) children.live.add(child);
  else children.live.delete(child);
  const reserved = children.live.has(child) ? reserveLeftOf(child.reserve, child.report?.usage) : NO_USAGE;
  children.reserved = plus(plus(children.reserved, child.reserved, -1), reserved);
  child.reserved = reserved;
  sortIn(child);
}
