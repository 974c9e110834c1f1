import { z } from 'zod';
import { id, idempotencyKey, name, nextCursor, onlyTeam, paging, teamKey, time } from '../fields.ts';
import { jsonValue } from '../json.ts';
import { labelsOf } from '../labels.ts';
import { operation } from '../operation.ts';
import {
  cronFields,
  firingView,
  schedule,
  triggerDefinition,
  triggerExpression,
  triggerKey,
  triggerSignal,
  triggerSource,
  webhook,
} from '../triggers.ts';

export const FIRINGS_SHOWN = 100;

const triggerView = triggerDefinition.extend({
  url: z.string().optional().describe("Where a webhook's sender posts."),
  next_at: time.optional().describe("An enabled schedule's next time."),
  put_by: z.string(),
  put_at: time,
});
export type TriggerView = z.infer<typeof triggerView>;

const key = triggerKey.describe('From trigger.list.');
const reads = {
  toolset: 'triggers',
  scope: 'team',
  service: 'orchestrator',
  roles: ['viewer'],
  readOnly: true,
} as const;
const changes = { toolset: 'triggers', scope: 'team', service: 'orchestrator', roles: ['operator'] } as const;

export const putTrigger = operation({
  ...changes,
  name: 'trigger.put',
  audit: { target: 'key', details: ['harness_id', 'enabled'] },
  description:
    "Create or replace a trigger, which starts runs of a harness's live version on a schedule or for a signed webhook. Give one of schedule and webhook. Its expressions and {{ }} templates see event.scheduled_at for a schedule, and event.body and event.headers for a webhook. With signal, it sends input to a live run in place of starting one.",
  input: z.strictObject({
    key: triggerKey.describe('Its name. Its runs are started by system:trigger:KEY.'),
    harness_id: id.describe("A harness's id or key."),
    team: teamKey.optional().describe("The team of the trigger and its runs. By default the harness's."),
    enabled: z.boolean().default(true).describe('While false, only trigger.fire fires it.'),
    input: triggerExpression.optional().describe("An expression that gives the run's input. By default {}."),
    title: triggerSource.optional().describe("A template for the run's title."),
    labels: labelsOf(triggerSource).optional().describe("Templates for the run's labels."),
    project: triggerSource.optional().describe("A template for the project of the run's workspace."),
    ref: triggerSource.optional().describe('A template for the branch, tag or commit in that project.'),
    schedule: schedule.optional(),
    webhook: webhook.optional(),
    signal: triggerSignal.optional(),
  }),
  narrowedBy: ['team', 'webhook.filter'],
  output: triggerView.extend({
    changed: z.boolean().describe('False if it already said all this.'),
    warning: z.string().optional().describe('Why it would fail if it fired now.'),
  }),
});

export const getTrigger = operation({
  ...reads,
  name: 'trigger.get',
  description: `Read a trigger with its last ${FIRINGS_SHOWN} firings, newest first: each with its run, or why there was none.`,
  input: z.strictObject({ key }),
  output: triggerView.extend({ firings: z.array(firingView) }),
});

export const listTriggers = operation({
  ...reads,
  name: 'trigger.list',
  description: 'List triggers by key, each with its last firing.',
  input: z.strictObject({ team: onlyTeam, ...paging }),
  output: z.object({
    triggers: z.array(triggerView.extend({ last_firing: firingView.nullable() })),
    next_cursor: nextCursor,
  }),
});

export const deleteTrigger = operation({
  ...changes,
  name: 'trigger.delete',
  audit: { target: 'key' },
  description: 'Delete a trigger. The runs that it started go on.',
  input: z.strictObject({ key }),
  output: z.object({ key: z.string() }),
});

export const fireTrigger = operation({
  ...changes,
  name: 'trigger.fire',
  audit: { target: 'key' },
  description:
    "Fire a trigger now, even a disabled one, with no signature and whatever its overlap. A webhook's filter applies. The answer has the run, or why there was none.",
  input: z.strictObject({
    key,
    event: z
      .strictObject({
        scheduled_at: name.optional().describe('For a schedule. By default now.'),
        body: jsonValue.optional().describe('For a webhook. By default {}.'),
        headers: z.record(name, z.string()).optional().describe('For a webhook.'),
      })
      .optional()
      .describe('What its expressions see.'),
    idempotency_key: idempotencyKey,
  }),
  output: firingView,
  refusals: ['idempotency.conflict'],
});

export const previewSchedule = operation({
  ...reads,
  name: 'trigger.preview',
  description: 'List the next times of a cron line, to check it before trigger.put.',
  input: z.strictObject({
    ...cronFields,
    after: name.optional().describe('A time with its zone. By default now.'),
    count: z.number().int().min(1).max(100).default(5).describe('How many times.'),
  }),
  output: z.object({ times: z.array(time) }),
});
