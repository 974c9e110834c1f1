import { z } from 'zod';
import { heldRole } from '../fields.ts';
import { workBinding } from '../work-binding.ts';
import { event, type StreamKind, streamKind } from './stream.ts';

const tokenEvent = z.discriminatedUnion('type', [
  event('TokenCreated', {
    token_id: z.string(),
    name: z.string(),
    roles: z.array(heldRole),
    groups: z.array(z.string()),
    /** The SHA-256 of the token's whole text, which is itself never stored. */
    token_hash: z.string(),
    expires_at_ms: z.number().nullable(),
    /** The store in which it works. In any other, it is suspended. */
    store_id: z.string().optional(),
  }),
  /** In the commit that creates the token. An older replica would overlook a field, and let it claim anything. */
  event('TokenBound', { token_id: z.string(), work: workBinding }),
  event('TokenRevoked', { token_id: z.string() }),
  /** Every token so far stops working. */
  event('TokensSuspended', {}),
  /** Every token so far works in this store, unless it is revoked or has expired. */
  event('TokensResumed', { store_id: z.string() }),
]);
export type TokenEvent = z.infer<typeof tokenEvent>;

/** One stream holds all of an organisation's API tokens. */
export const tokenStream: StreamKind<TokenEvent> = streamKind('token', tokenEvent, [
  { TokensSuspended: 'new', TokensResumed: 'new', TokenBound: 'new' },
]);
