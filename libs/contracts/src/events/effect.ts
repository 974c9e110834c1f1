import { z } from 'zod';
import { jsonObject } from '../json.ts';
import { event, type Revision } from './stream.ts';

const effect = { effect_id: z.string() };

/** Any kind of stream may hold these. An effect is something that the stream needs done later or elsewhere. */
export const effectEvents = [
  event('EffectRequested', {
    ...effect,
    kind: z.string(),
    due_at_ms: z.number(),
    args: jsonObject.optional(),
  }),
  // It comes before the first try that reaches outside the stream. From then on, the effect may have happened.
  event('EffectStarted', effect),
  event('EffectFailed', { ...effect, error: z.string(), due_at_ms: z.number() }),
  event('EffectSettled', { ...effect, outcome: z.enum(['done', 'withdrawn']) }),
] as const;
export type EffectEvent = z.infer<(typeof effectEvents)[number]>;

/** For the revision in which a kind of stream gains effects. */
export const effectsAdded: Revision<EffectEvent['type']> = {
  EffectRequested: 'new',
  EffectStarted: 'new',
  EffectFailed: 'new',
  EffectSettled: 'new',
};
