import { z } from 'zod';
import { budget } from '../budget.ts';
import { childProgress, childReport, runPause, treeUsage } from '../children.ts';
import { failure } from '../errors.ts';
import { jsonObject } from '../json.ts';
import { runLabels } from '../labels.ts';
import { event, type Revision } from './stream.ts';

const step = { step_id: z.string(), node: z.string() };
const child = { ...step, index: z.number(), run_id: z.string() };
// For each limit that the child has no reserve of: what its parent had left.
const left = budget.optional();

/** A parent gives its children orders, and they send it reports. Both travel by effects. */
export const treeEvents = [
  event('ChildRequested', {
    ...child,
    harness: z.string(),
    input: jsonObject,
    title: z.string().optional(),
    labels: runLabels.optional(),
    workspace: z.object({ project: z.string(), ref: z.string().optional() }).optional(),
    reserve: budget.optional(),
    left,
    // Its settings could not be made from its element, so it fails as it starts.
    error: failure.optional(),
  }),
  event('ChildRetried', { ...child, left }),
  // The step takes over the children of the one that it is a retry of.
  event('ChildrenTakenOver', step),
  // `added` is how much its usage has grown since its last report.
  event('ChildReported', { ...child, report: childReport, added: treeUsage }),
  // By child: how many of its orders it has had.
  event('OrdersDelivered', { orders: z.record(z.string(), z.number()) }),
  // An ancestor was cancelled after this run had ended.
  event('ChildrenAbandoned', {}),
  // In a child: its parent must hear of this.
  event('ProgressChanged', childProgress.shape),

  event('RunPaused', { reason: z.string().nullable() }),
  event('RunResumed', {}),
  // `change` counts the parent's pauses and resumptions, so that a late order undoes no newer one.
  event('PauseInherited', { pause: runPause.nullable(), change: z.number() }),
] as const;
export type TreeEvent = z.infer<(typeof treeEvents)[number]>;

export const treeAdded: Revision<TreeEvent['type']> = Object.fromEntries(
  treeEvents.map(({ shape }) => [shape.type.value, 'new']),
);
