import { z } from 'zod';
import { name, paging, teamKey, waitMs } from '../fields.ts';
import { labels } from '../labels.ts';
import { auditEntry } from '../ledger/audit.ts';
import { spendDimension, spendGroup } from '../ledger/spend.ts';
import { operation } from '../operation.ts';
import { boundOf, moment } from '../time.ts';

const DAY_MS = 86_400_000;

const ledger = { toolset: 'governance', scope: 'team', service: 'projector', readOnly: true } as const;

const day = z
  .string()
  .refine(
    (text) => (boundOf(text) ?? 1) % DAY_MS === 0,
    'must be a day such as "2030-01-31", since spend is summed by the day in UTC',
  );

const spend = z.object({ cost_usd: z.number(), tokens: z.number(), model_calls: z.number() });
export type Spend = z.infer<typeof spend>;

export const reportUsage = operation({
  ...ledger,
  name: 'usage.report',
  description:
    'Sum what agents have reported to spend on runs, tasks and sessions, failed attempts included. Rows are ordered by day if they have one, and then dearest first.',
  roles: ['viewer'],
  input: z.strictObject({
    from: day.optional().describe('The first day, in UTC.'),
    to: day.optional().describe('The last day, in UTC. It is included.'),
    team: teamKey.optional().describe("Only this team's."),
    labels: labels.optional().describe('Only runs that have all of these labels. An erased run has none.'),
    group_by: z
      .array(spendDimension)
      .max(100)
      .default([])
      .describe('One row for each combination of these. Without any, one row has the total.'),
  }),
  output: z.object({ rows: z.array(spendGroup.partial().extend(spend.shape)), total: spend }),
});

export const listAudit = operation({
  ...ledger,
  name: 'audit.list',
  description:
    'List the changes that people and tokens made, and their calls that were refused for lack of rights, oldest first. Following next_cursor misses none. With wait_ms it waits for the next entry.',
  roles: ['auditor'],
  input: z.strictObject({
    from: moment.optional().describe('Only from this time on: RFC 3339, or a day for its start in UTC.'),
    to: moment.optional().describe('Only before this time. A day is included, in UTC.'),
    actor: name.optional().describe("Only this principal's."),
    action: name.optional().describe("Only this operation's, such as approval.decide."),
    target: name.optional().describe('Only about the thing with this id.'),
    team: teamKey.optional().describe("Only this team's."),
    newest_first: z.boolean().default(false).describe('Go back in time. It never waits.'),
    ...paging,
    wait_ms: waitMs,
  }),
  output: z.object({
    entries: z.array(auditEntry),
    next_cursor: z
      .string()
      .nullable()
      .describe(
        'Pass as cursor to go on, now or later. It is null only at the end of a list that is newest first.',
      ),
    more: z.boolean().describe('Whether more entries are there already.'),
  }),
});
