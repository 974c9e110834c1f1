import { z } from 'zod';
import { subscriptionSettings } from '../notifications.ts';
import { event, type StreamKind, streamKind } from './stream.ts';

const subscriptionEvent = z.discriminatedUnion('type', [
  event('SubscriptionPut', {
    // New when a key is put again after a delete or for another team, so that no earlier delivery goes with it.
    subscription_id: z.string(),
    subscription: subscriptionSettings,
  }),
  event('SubscriptionDeleted', { key: z.string() }),
]);
export type SubscriptionEvent = z.infer<typeof subscriptionEvent>;

/** One stream holds all of an organisation's subscriptions. */
export const subscriptionStream: StreamKind<SubscriptionEvent> = streamKind(
  'subscription',
  subscriptionEvent,
);
