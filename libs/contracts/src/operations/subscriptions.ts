import { z } from 'zod';
import { connectionKey, secretName } from '../connections.ts';
import { nextCursor, onlyTeam, paging, teamKey, time } from '../fields.ts';
import { deliveryView, notificationType, subscriptionSettings } from '../notifications.ts';
import { operation } from '../operation.ts';

const subscriptions = {
  toolset: 'connections',
  service: 'connector',
  roles: ['admin'],
  scope: 'team',
} as const;
const key = connectionKey.describe("The subscription's name.");

const subscriptionView = subscriptionSettings.extend({ updated_at: time, updated_by: z.string() });
export type SubscriptionView = z.infer<typeof subscriptionView>;

export const putSubscription = operation({
  ...subscriptions,
  name: 'subscription.put',
  description:
    'Create or replace a subscription, which sends events through a connection: as Standard Webhooks to an http one, or as messages to a slack one. It is not sent what happened before.',
  audit: { target: 'key', details: ['connection', 'events'] },
  input: z.strictObject({
    key,
    connection: connectionKey.describe('The key of an http or a slack connection.'),
    events: z.array(notificationType).min(1).max(100).describe('What to be told of.'),
    filter: z
      .string()
      .trim()
      .min(1)
      .max(4000)
      .optional()
      .describe(
        'An expression on event.type and event.data that must be true, such as event.data.harness_key == "incident".',
      ),
    team: teamKey
      .optional()
      .describe("Only this team's events. By default the caller's only team, or else all."),
    signing_secret: secretName
      .optional()
      .describe('The name of the secret that signs webhooks. Its value is whsec_ and base64.'),
  }),
  narrowedBy: ['team', 'filter'],
  output: subscriptionView.extend({
    warning: z.string().optional().describe('Says that its signing secret cannot be used yet.'),
  }),
  refusals: ['connection.forbidden', 'state.conflict'],
});

export const listSubscriptions = operation({
  ...subscriptions,
  name: 'subscription.list',
  description: 'List subscriptions by key, each with how many of its deliveries wait and have failed.',
  readOnly: true,
  input: z.strictObject({ team: onlyTeam, ...paging }),
  output: z.object({
    subscriptions: z.array(
      subscriptionView.extend({ pending: z.number(), failed: z.number().describe('In the last week.') }),
    ),
    next_cursor: nextCursor,
  }),
});

export const getSubscription = operation({
  ...subscriptions,
  name: 'subscription.get',
  description: 'Get a subscription with its recent deliveries, and why any of them has not arrived.',
  readOnly: true,
  input: z.strictObject({
    key,
    status: deliveryView.shape.status.optional().describe('Only deliveries with this status.'),
  }),
  output: subscriptionView.extend({
    deliveries: z
      .array(deliveryView)
      .describe('The last 100 to be tried or queued, newest event first. Each is kept for a week.'),
  }),
});

export const deleteSubscription = operation({
  ...subscriptions,
  name: 'subscription.delete',
  description: 'Delete a subscription. What it has not delivered yet is dropped.',
  audit: { target: 'key' },
  input: z.strictObject({ key }),
  output: z.object({ key: z.string(), deleted: z.literal(true) }),
});
