import type { Budget, RunEvent, RunEventOf, RunPause } from '@synod/contracts';
import { type Effect, requestEffect } from '../../effects/state.ts';
import type { Run } from '../state.ts';
import { traceparentOf } from '../trace.ts';

export const DELIVER_ORDERS = 'deliver_orders';
/** One commit of the parent takes in the answers of this many children. */
export const ORDERS_AT_ONCE = 100;

/** All that a parent wants of a child. Obeying it twice, or after a later one, changes nothing. */
export interface Order {
  run_id: string;
  number: number;
  /** Until the parent has heard of the child. Even one that is abandoned is created, so that no late try can start it. */
  start?: RunEventOf<'ChildRequested'> & { traceparent: string };
  isAbandoned: boolean;
  closesPullRequests?: true;
  /** It holds only while the child has had this many retries. */
  retry?: { retries: number; left?: Budget };
  pause?: { pause: RunPause | null; change: number };
}

export function pendingDelivery(run: Run): Effect | undefined {
  return [...run.effects.values()].find(({ kind }) => kind === DELIVER_ORDERS);
}

/** A run has one delivery under way at a time, so the orders that are given meanwhile share the next. */
export function followOrders(run: Run): RunEvent[] {
  if (run.children.awaitingOrders.size === 0 || pendingDelivery(run)) return [];
  return [requestEffect(`${DELIVER_ORDERS}_${run.commit.version}`, DELIVER_ORDERS)];
}

export function nextOrders(run: Run): Order[] {
  const { changes } = run.pauses;
  const pause = changes > 0 ? { pause: run.pause, change: changes } : undefined;
  const { closesPullRequests } = run;
  const orders: Order[] = [];
  for (const { id, orders: number, start, isAbandoned, retry } of run.children.awaitingOrders) {
    const traced = start && { ...start, traceparent: traceparentOf(run, start.step_id) };
    const order = { run_id: id, number, start: traced, isAbandoned, closesPullRequests, retry, pause };
    if (orders.push(order) === ORDERS_AT_ONCE) break;
  }
  return orders;
}
