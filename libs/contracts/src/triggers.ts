import { z } from 'zod';
import { secretName } from './connections.ts';
import { name, time } from './fields.ts';
import type { JsonObject } from './json.ts';
import { method } from './method.ts';
import type { Call } from './operation.ts';

export const triggerSource = z.string().max(10_000);
export const triggerExpression = z
  .string('must be an expression as text; in YAML, quote one that starts with {')
  .max(10_000);

/** It stands in an address and in a principal's name, so it keeps to what is safe in both. */
export const triggerKey = z.string().regex(/^[\w-]{1,64}$/, 'must be 1 to 64 letters, digits, "_" or "-"');

export const cronFields = {
  cron: z
    .string()
    .max(1000)
    .describe('Five fields (minute, hour, day, month, weekday), or six with seconds first.'),
  timezone: name.default('UTC').describe('An IANA name, such as "Europe/Paris".'),
};

export const schedule = z.strictObject({
  ...cronFields,
  overlap: z
    .enum(['skip', 'allow'])
    .default('skip')
    .describe("Whether a time fires while the trigger's last run is live."),
  catch_up_sec: z
    .number()
    .int()
    .min(0)
    .default(3600)
    .describe('After an outage, the latest missed time fires if it is no older than this.'),
});
export type TriggerSchedule = z.infer<typeof schedule>;
export type CronLine = Pick<TriggerSchedule, 'cron' | 'timezone'>;

export const webhook = z.strictObject({
  verify: z
    .enum(['github', 'gitlab', 'gitea', 'standard', 'bearer'])
    .describe('How the sender proves itself. standard is Standard Webhooks.'),
  secret: secretName.describe("A secret's name, never its value."),
  filter: triggerSource.optional().describe('An expression. A delivery for which it is false is ignored.'),
});
export type TriggerWebhook = z.infer<typeof webhook>;

export const triggerSignal = z.strictObject({
  name: name.describe('The config.signal of a wait node.'),
  concurrency_key: triggerSource.describe(
    'A template. The signal goes to the oldest live run with this key.',
  ),
});

/** A trigger as it is stored and shown. */
export const triggerDefinition = z.object({
  key: z.string(),
  harness_id: z.string(),
  harness_key: z.string(),
  team: z.string().optional(),
  enabled: z.boolean(),
  input: z.string().optional(),
  title: z.string().optional(),
  labels: z.record(z.string(), z.string()).optional(),
  project: z.string().optional(),
  ref: z.string().optional(),
  schedule: z
    .object({
      cron: z.string(),
      timezone: z.string(),
      overlap: z.enum(['skip', 'allow']),
      catch_up_sec: z.number(),
    })
    .optional(),
  webhook: z
    .object({ verify: webhook.shape.verify, secret: z.string(), filter: z.string().optional() })
    .optional(),
  signal: z.object({ name: z.string(), concurrency_key: z.string() }).optional(),
});
export type TriggerDefinition = z.infer<typeof triggerDefinition>;

export const firingSource = z.enum(['schedule', 'webhook', 'manual']);
export const firingOutcome = z.enum([
  'started',
  'joined',
  'signalled',
  'ignored',
  'skipped',
  'missed',
  'failed',
]);

/** What came of a scheduled time, a delivery or a call of `trigger.fire`. It holds nothing of a delivery's body. */
export const firingFacts = z.object({
  source: firingSource,
  outcome: firingOutcome,
  run_id: z.string().nullable().describe('The run that it started, joined or signalled.'),
  reason: z.string().nullable().describe('Why there was no run.'),
  code: z.string().optional().describe('The error code behind the reason.'),
  scheduled_at: time.optional(),
  missed_until: time.optional().describe('Every time from scheduled_at to this one was missed.'),
  delivery_id: z.string().optional().describe("The sender's id of the delivery."),
});
export type FiringFacts = z.infer<typeof firingFacts>;

export const firingView = firingFacts.extend({ at: time });
export type FiringView = z.infer<typeof firingView>;

export function triggerPrincipal(key: string): string {
  return `system:trigger:${key}`;
}

export function webhookPath(org: string, key: string): string {
  return `/hooks/${org}/${key}`;
}

type WebhookAddress = { org: string; key: string };
type Trace = Pick<Call, 'traceparent' | 'tracestate'>;

/** From a gateway, which has no secrets, to the connector. `body` is the raw bytes in base64. */
export const receiveWebhook = method<
  WebhookAddress & Trace & { headers: Record<string, string>; body: string },
  FiringView
>('connector', 'receive_webhook');

/** Refuses with `not_found` unless the key is that of a trigger with a webhook. */
export const findWebhook = method<WebhookAddress, TriggerWebhook & { trigger_id: string }>(
  'orchestrator',
  'find_webhook',
);

/** A delivery that the connector has verified and read, or the fault that kept it from that. */
export type Delivery = { delivery_id?: string } & (
  | { event: JsonObject }
  | { fault: { code: string; reason: string } }
);

export const fireWebhook = method<WebhookAddress & Trace & Delivery & { trigger_id: string }, FiringView>(
  'orchestrator',
  'fire_webhook',
);

/** Refuses with `secret.missing` if deliveries could not be verified with the secret as it is now. */
export const checkWebhookSecret = method<{ org: string } & Pick<TriggerWebhook, 'verify' | 'secret'>, object>(
  'connector',
  'check_webhook_secret',
);
