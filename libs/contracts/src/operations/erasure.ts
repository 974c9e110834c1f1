import { z } from 'zod';
import { id, teamKey, time } from '../fields.ts';
import { operation } from '../operation.ts';

const governs = { toolset: 'governance', service: 'orchestrator', roles: ['admin'] } as const;

const erasure = z.object({
  run_id: z.string(),
  erased_at: time,
  finished: z.boolean().describe('Whether the bytes are gone already. If not, Synod goes on by itself.'),
});

export const eraseRun = operation({
  ...governs,
  scope: 'team',
  name: 'council.erase_run',
  description:
    'Erase a root run that has ended, with all of its descendants: their inputs, outputs, titles, labels, comments, artifacts and change sets. This cannot be undone. Their ids then answer not_found, with details.erased_at. Spend totals and audit entries stay.',
  input: z.strictObject({ run_id: id.describe('A run that has ended, and that no other run started.') }),
  output: erasure,
  refusals: ['state.conflict'],
});

export const eraseTask = operation({
  ...governs,
  scope: 'team',
  name: 'erase_task',
  description:
    'Erase a task that has ended: its prompt, answer, logs, artifacts and change set. This cannot be undone, and the task can no longer be reverted. Its id then answers not_found, with details.erased_at. Spend totals and audit entries stay.',
  input: z.strictObject({ run_id: id.describe("The task's id, as run_subagent gave it.") }),
  output: erasure,
  refusals: ['state.conflict'],
});

export const retentionFields = ['runs_days', 'tasks_days', 'sessions_days', 'audit_days'] as const;
export type RetentionField = (typeof retentionFields)[number];

const MOST_RETENTION_DAYS = 36_500;
const days = z.number().int().min(1).max(MOST_RETENTION_DAYS).nullable().optional();
const kept = z.number().nullable().describe('Null is for ever.');

export const retentionPeriods = z.object({
  runs_days: kept,
  tasks_days: kept,
  sessions_days: kept,
  audit_days: kept,
});
export type RetentionPeriods = z.infer<typeof retentionPeriods>;

const retention = retentionPeriods.extend({
  teams: z
    .array(z.object({ team: z.string(), ...retentionPeriods.omit({ audit_days: true }).shape }))
    .describe("The teams that have periods of their own in place of the organisation's, by key."),
});
export type Retention = z.infer<typeof retention>;

export const setRetention = operation({
  ...governs,
  scope: 'organisation',
  name: 'admin.set_retention',
  audit: { target: 'team', details: retentionFields },
  description:
    'Set how long ended things are kept, for the organisation or for one team. It replaces all of those periods: one that is left out is for ever. What is older is erased from now on, which cannot be undone.',
  input: z.strictObject({
    runs_days: days.describe('Days from the end of a root run until its tree is erased.'),
    tasks_days: days.describe('Days from the end of a task.'),
    sessions_days: days.describe('Days from the last turn of a session that is closed.'),
    audit_days: days.describe('Days that an audit entry is kept. Not with team.'),
    team: teamKey
      .optional()
      .describe("The team that is to have these periods in place of the organisation's."),
    inherit: z
      .boolean()
      .optional()
      .describe("With team and no period: it has the organisation's periods again."),
  }),
  narrowedBy: ['team'],
  output: retention,
});

export const getRetention = operation({
  ...governs,
  roles: ['admin', 'auditor'],
  scope: 'organisation',
  name: 'admin.get_retention',
  description: 'Read how long the organisation and its teams keep runs, tasks, sessions and audit entries.',
  readOnly: true,
  input: z.strictObject({}),
  output: retention,
});
