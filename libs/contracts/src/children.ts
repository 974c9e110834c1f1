import { z } from 'zod';
import { agent } from './eligibility.ts';
import { failure } from './errors.ts';
import { jsonObject, jsonValue } from './json.ts';
import { type Method, method } from './method.ts';
import { pullRequestCounts, pullRequestStanding } from './pull-requests.ts';

/** The version that a `child_run` node's `harness` stood for when the root started. */
export const pinnedVersion = z.object({
  reference: z.string(),
  harness_id: z.string(),
  harness_key: z.string(),
  version_id: z.string(),
  version: z.number(),
  by_approver: z.boolean().optional(),
  document: jsonObject,
});
export type PinnedVersion = z.infer<typeof pinnedVersion>;

/** What a run and its descendants have used. Their time is not summed, since they run side by side. */
export const treeUsage = z.object({
  tokens: z.number(),
  cost_micro_usd: z.number(),
  model_calls: z.number(),
  unreported: z.number(),
  work_items: z.number(),
  rounds: z.number(),
});
export type TreeUsage = z.infer<typeof treeUsage>;

/** What a child's parent follows of it. `waiting` is for a timer, a signal, or children that are not at work. */
export const childProgress = z.object({
  standing: z.enum(['at_work', 'waiting', 'waiting_for_user', 'completed', 'failed', 'cancelled']),
  retries: z.number(),
  // A run that has ended may have one: it is being cancelled, or was retried by hand.
  has_live_descendants: z.boolean(),
  usage: treeUsage,
  pull_request: pullRequestStanding.optional(),
});
export type ChildProgress = z.infer<typeof childProgress>;
export type ChildStanding = ChildProgress['standing'];

export const childReport = childProgress.extend({
  // Of the child's stream. Reports may be repeated or overtake each other, and the highest holds.
  version: z.number(),
  output: jsonValue.optional(),
  // Those whose work is in the output, so that they do not review it in the parent.
  authors: z.array(agent).optional(),
  error: failure.optional(),
  // A person's "no" failed it.
  rejected: z.boolean().optional(),
});
export type ChildReport = z.infer<typeof childReport>;

/** It goes by the bus, so that a parent with many children is written by the one replica that has it cached. */
export const reportToParent: Method<
  { org: string; parent_run_id: string; run_id: string; report: ChildReport },
  object
> = method('orchestrator', 'report_to_parent');

export const childCounts = z.object({
  total: z.number(),
  started: z.number(),
  waiting_for_user: z.number(),
  completed: z.number(),
  failed: z.number().describe('With those that a person cancelled.'),
  pull_requests: pullRequestCounts.optional().describe('Those of the children, if any has one.'),
});
export type ChildCounts = z.infer<typeof childCounts>;

export const runPause = z.object({
  run_id: z.string().describe('The run to resume: this one, or an ancestor.'),
  by: z.string(),
  reason: z.string().nullable(),
});
export type RunPause = z.infer<typeof runPause>;

export const lineage = z.object({
  parent_run_id: z.string().nullable().describe('The run whose child_run step started this one.'),
  root_run_id: z.string().describe('The run at the top of its tree; its own id if it has no parent.'),
});
type Lineage = z.infer<typeof lineage>;

/** Where a run stands in its tree, by its first event. */
export function lineageOf(runId: string, { ancestors = [] }: { ancestors?: string[] }): Lineage {
  return { parent_run_id: ancestors.at(-1) ?? null, root_run_id: ancestors[0] ?? runId };
}
