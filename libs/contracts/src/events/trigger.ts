import { z } from 'zod';
import { firingFacts, triggerDefinition } from '../triggers.ts';
import { effectEvents } from './effect.ts';
import { event, type StreamKind, streamKind } from './stream.ts';

const triggerEvent = z.discriminatedUnion('type', [
  event('TriggerPut', {
    // New when the key is put again after a delete, so that nothing of the old trigger shows in the new one.
    trigger_id: z.string(),
    definition: triggerDefinition,
    // Set while a schedule is enabled, and new whenever its times change. A time planned under another is void.
    series_id: z.string().optional(),
  }),
  event('TriggerDeleted', {}),
  ...effectEvents,
]);
export type TriggerEvent = z.infer<typeof triggerEvent>;

/** One stream for each key. Firings are kept apart from it, so it stays short however often the trigger fires. */
export const triggerStream: StreamKind<TriggerEvent> = streamKind('trigger', triggerEvent);

const subject = {
  trigger_id: z.string(),
  trigger: z.string(),
  harness_key: z.string(),
  team: z.string().optional(),
};

const firingEvent = z.discriminatedUnion('type', [
  // A schedule's next time. The effect that fires it also plans the one after, in a stream of its own.
  event('FiringPlanned', { trigger: z.string(), series_id: z.string(), scheduled_at_ms: z.number() }),
  // A delivery or a call is about to start or signal a run. After a crash, `idempotency` finds out whether it did.
  event('FiringBegun', {
    ...subject,
    ...firingFacts.pick({ source: true, delivery_id: true }).shape,
    idempotency: z.object({ key: z.string(), fingerprint: z.string() }),
  }),
  // It comes again if a redelivery does better than the first delivery.
  event('TriggerFired', { ...subject, ...firingFacts.shape }),
  ...effectEvents,
]);
export type FiringEvent = z.infer<typeof firingEvent>;

/** One stream for each scheduled time, delivery or call of `trigger.fire`. */
export const firingStream: StreamKind<FiringEvent> = streamKind('firing', firingEvent);
