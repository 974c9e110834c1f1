import { z } from 'zod';
import { lineage } from '../children.ts';
import { errorBody, failure } from '../errors.ts';
import { id, idempotencyKey, name, nameWarning, nextCursor, onlyTeam, paging } from '../fields.ts';
import { labels } from '../labels.ts';
import { limits } from '../limits.ts';
import { operation } from '../operation.ts';
import { moment } from '../time.ts';
import { cancelRun, retryStep, runStatus, runSummary } from './runs.ts';

const runRow = runSummary.extend({
  ...lineage.shape,
  project: z.string().nullable(),
  cost_usd: z.number().describe("So far, with its children's."),
  error: failure.nullable().describe('Why it failed. A long one is cut, and council.get_run has all of it.'),
});
export type RunRow = z.infer<typeof runRow>;

const runFilter = z.strictObject({
  status: runStatus.optional().describe('Only runs with this status.'),
  harness_id: id.optional().describe('Only runs of the harness with this id or key.'),
  team: onlyTeam,
  labels: labels.optional().describe('Only runs that have all of these labels.'),
  parent_run_id: id.optional().describe("Only this run's children."),
  root_run_id: id.optional().describe('Only this root run and all of its descendants.'),
  roots_only: z.boolean().optional().describe('Leave out the runs that another run started.'),
  started_by: name.optional().describe('Only runs that this principal started.'),
  project: name.optional().describe("Only runs on this project's code."),
  created_after: moment.optional().describe('An RFC 3339 time, or a day for its start in UTC.'),
  created_before: moment.optional().describe('An RFC 3339 time, or a day for its start in UTC.'),
  search: z
    .string()
    .max(256)
    .optional()
    .describe("Whole words that must all be in the title, in any case; or a run's id."),
});
export type RunFilter = z.infer<typeof runFilter>;

/** Whether a filter lets every run pass, as one of blanks does. */
export function isEmptyFilter({ labels = {}, roots_only, search = '', ...rest }: RunFilter): boolean {
  const isNarrowed = roots_only || search.trim() !== '' || Object.keys(labels).length > 0;
  return !isNarrowed && Object.values(rest).every((value) => value === undefined);
}

export const listRuns = operation({
  name: 'council.list_runs',
  description:
    'List runs, newest first, each with its labels, cost and error. A run must pass every filter. The list may lag a moment behind council.get_run.',
  toolset: 'runs',
  scope: 'team',
  service: 'projector',
  roles: ['viewer'],
  readOnly: true,
  input: z.strictObject({ ...runFilter.shape, ...paging }),
  output: z.object({ runs: z.array(runRow), next_cursor: nextCursor, warning: nameWarning }),
});

const targets = z.strictObject({
  run_ids: z.array(id).min(1).max(limits.bulk_targets.max).optional().describe('The runs. Or give filter.'),
  filter: runFilter.optional().describe('As for council.list_runs. It must not be empty.'),
  dry_run: z.boolean().default(false).describe('Change nothing, and say what would happen.'),
  cursor: paging.cursor.describe('With filter, the next_cursor of the call before.'),
});
export type RunTargets = z.infer<typeof targets>;

const steered = z.object({
  matched: z.number().describe('How many runs were named or found. Past 1000, more than have a result.'),
  results: z.array(z.object({ run_id: z.string(), ok: z.boolean(), error: errorBody.optional() })),
  next_cursor: z
    .string()
    .nullable()
    .describe('Pass as cursor to go on with the rest; null if there are none.'),
  warning: nameWarning,
});
export type Steered = z.infer<typeof steered>;

const steersMany = {
  toolset: 'runs',
  scope: 'team',
  service: 'orchestrator',
  roles: ['operator'],
  narrowedBy: Object.keys(runFilter.shape).map((field) => `filter.${field}`),
  output: steered,
} as const;

export const cancelRuns = operation({
  ...steersMany,
  name: 'council.cancel_runs',
  description:
    'Cancel up to 1000 runs, oldest first. A filter without status finds those that have not ended. Each is cancelled by itself, so read every result.',
  input: z.strictObject({ ...targets.shape, ...cancelRun.input.omit({ run_id: true }).shape }),
});

export const retryRuns = operation({
  ...steersMany,
  name: 'council.retry_runs',
  description:
    'Retry up to 1000 failed runs, oldest first, as council.retry_step does. A filter without status finds those that failed. A run that a person rejected is skipped. Each is retried by itself, so read every result.',
  input: z.strictObject({
    ...targets.shape,
    ...retryStep.input.pick({ from_node: true, ref: true, budget: true }).shape,
    idempotency_key: idempotencyKey.describe('Repeating a call with this key retries no run twice.'),
  }),
});
