import { z } from 'zod';
import { jsonObject } from '../json.ts';
import { event, type Revision } from './stream.ts';

const step = { step_id: z.string(), node: z.string() };

/** A step has the connector call another system. */
export const callEvents = [
  // Every try sends this same request. `action` names the connector's method that takes it.
  event('CallRequested', {
    ...step,
    connection: z.string(),
    action: z.string(),
    summary: z.string(),
    request: jsonObject,
    idempotency_key: z.string(),
    timeout_sec: z.number(),
  }),
  // A call that was on its way is recorded even if its step has been cancelled since. `held` uses no attempt.
  event('CallTried', {
    ...step,
    result: z.enum(['answered', 'failed', 'held']),
    message: z.string().optional(),
    retry_at_ms: z.number().optional(),
  }),
] as const;

export const callsAdded: Revision<'CallRequested' | 'CallTried'> = { CallRequested: 'new', CallTried: 'new' };
