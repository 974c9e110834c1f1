import { notFound, numberOf } from '@synod/contracts';
import type { Harness, HarnessNode } from '@synod/harness';
import type { Behaviour, Work } from './behaviour.ts';
import type { Approval, Child, Completion, Lease, Run, Step, WorkItem } from './state.ts';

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

export function childOf(run: Run, id: string): Child {
  const child = run.children.all.get(id);
  if (!child) throw notFound('child run', id);
  return child;
}

export function nodeOf(harness: Harness, key: string): HarnessNode {
  const node = harness.nodes.get(key);
  if (!node) throw new Error(`The harness ${harness.key} has no node ${key}.`);
  return node;
}

/** The lease of an item that is known to be leased. */
export function leaseOf(item: WorkItem): Lease {
  const lease = item.leases.at(-1);
  if (!lease) throw new Error(`${item.id} was never leased.`);
  return lease;
}

export function behaviourOf(run: Run, key: string): Behaviour {
  const behaviour = run.behaviours.get(key);
  if (!behaviour) throw new Error(`The harness of ${run.id} has no node ${key}.`);
  return behaviour;
}

/** A node and those after it, going no further than the first that `stops` on each path. */
export function nodesUpTo(run: Run, start: string, stops: (behaviour: Behaviour) => boolean): Set<string> {
  const found = new Set([start]);
  for (const key of found) {
    if (!stops(behaviourOf(run, key))) for (const { to } of nodeOf(run.harness, key).outgoing) found.add(to);
  }
  return found;
}

export function workOf({ behaviour, node }: Step): Work {
  if (!behaviour.work) throw new Error(`${node.key} has no work items.`);
  return behaviour.work;
}

/** The results that a step hands on. */
export function completionsOf(step: Step): Completion[] {
  return (step.behaviour.results?.(step) ?? step.items).flatMap((item) => item?.completion ?? []);
}

export function attemptOf(lease: Lease): { work_item_id: string; attempt: number } {
  return { work_item_id: lease.item.id, attempt: lease.attempt };
}
