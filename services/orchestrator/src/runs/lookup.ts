import { notFound, numberOf } from '@synod/contracts';
import type { HarnessNode } from '@synod/harness';
import type { Deliberation } from './nodes/council/state.ts';
import type { Approval, Lease, Run, Step, WorkItem } from './state.ts';

export function stepOf(run: Run, id: string): Step {
  const step = run.steps[numberOf(id) - 1];
  if (step?.id !== id) throw notFound('step', id);
  return step;
}

export function itemOf(run: Run, id: string): WorkItem {
  const item = run.items[numberOf(id) - 1];
  if (item?.id !== id) throw notFound('work item', id);
  return item;
}

export function approvalOf(run: Run, id: string): Approval {
  const approval = run.approvals[numberOf(id) - 1];
  if (approval?.view.approval_id !== id) throw notFound('approval', id);
  return approval;
}

export function deliberationOf(run: Run, id: string): Deliberation {
  const deliberation = [...run.deliberations.values()].find((known) => known.id === id);
  if (!deliberation) throw notFound('deliberation', id);
  return deliberation;
}

export function nodeOf(run: Run, key: string): HarnessNode {
  const node = run.harness.nodes.get(key);
  if (!node) throw new Error(`The harness of ${run.id} has no node ${key}.`);
  return node;
}

/** The lease of an item that is known to be leased. */
export function leaseOf(item: WorkItem): Lease {
  const lease = item.leases.at(-1);
  if (!lease) throw new Error(`${item.id} was never leased.`);
  return lease;
}
