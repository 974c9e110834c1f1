import { z } from 'zod';
import { time } from './fields.ts';

export const notificationTypes = [
  'run.started',
  'run.completed',
  'run.failed',
  'run.cancelled',
  'approval.requested',
  'approval.escalated',
  'approval.decided',
  'team.budget_warning',
  'trigger.failed',
] as const;
export const notificationType = z.enum(notificationTypes);
export type NotificationType = z.infer<typeof notificationType>;

/** A subscription as it is stored. `signing_secret` is a name. */
export const subscriptionSettings = z.object({
  key: z.string(),
  connection: z.string(),
  events: z.array(notificationType),
  filter: z.string().nullable(),
  team: z.string().nullable(),
  signing_secret: z.string().nullable(),
});
export type SubscriptionSettings = z.infer<typeof subscriptionSettings>;

export const deliveryView = z.object({
  id: z.string().describe('Its webhook-id, which is the same for each try.'),
  type: notificationType,
  about: z.string().describe('The id of the run or the approval, or the key of the team or the trigger.'),
  at: time.describe('When the event happened.'),
  status: z.enum(['pending', 'delivered', 'failed']).describe('One that has failed is not tried again.'),
  attempts: z.number(),
  last_attempt_at: time.nullable(),
  next_attempt_at: time.nullable().describe('The earliest that it is tried again.'),
  response_status: z.number().nullable().describe("The last answer's HTTP status, if there was one."),
  error: z.object({ code: z.string(), message: z.string() }).nullable().describe('Why it has not arrived.'),
});
export type DeliveryView = z.infer<typeof deliveryView>;
