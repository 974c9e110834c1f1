import { z } from 'zod';
import { usage } from '../ledger/spend.ts';
import { closeReason, configValue, nativeDeletion, sessionConfig, turnOutcome } from '../sessions/fields.ts';
import { itemTypes } from '../sessions/items.ts';
import { decision } from '../sessions/orders.ts';
import { type EffectEvent, effectEvents, effectsAdded } from './effect.ts';
import { type DomainEvent, event, type StreamKind, streamKind } from './stream.ts';

const range = { start: z.number(), end: z.number() };

/** Where a JSON value lies among a session's blobs. Nothing that was said is in its events. */
const part = z.object({ blob: z.string(), ...range });
export type SessionPart = z.infer<typeof part>;

/** A gateway that is stopping repeats a call with the same key. */
const call_key = z.string();

const sessionEvent = z.discriminatedUnion('type', [
  /** The agent keeps its own record on the runner's disk, so a session stays with the runner of that name. */
  event('SessionCreated', {
    subagent: z.string(),
    project: z.string().nullable(),
    cwd: z.string(),
    team: z.string().optional(),
    runner: z.string(),
  }),
  /** The runner is to start the agent. With a lease standing, it replaces that lease. */
  event('ConnectRequested', {
    call_key,
    runner_id: z.string(),
    expires_at_ms: z.number(),
    traceparent: z.string().optional(),
  }),
  event('SessionLeased', { token_hash: z.string(), lease_sec: z.number(), expires_at_ms: z.number() }),
  event('SessionConnected', { native_id: z.string() }),

  /** It comes before a caller's words are stored, so that a delete finds them whatever crashed. */
  event('BlobReserved', { blob: z.string() }),
  // Each of these five is an order to the runner, known by the version of its commit.
  event('TurnStarted', { call_key, text: part, preview: part }),
  event('RequestDecided', {
    call_key,
    item_id: z.string(),
    decision,
    option_id: z.string().optional(),
    content: part.optional(),
  }),
  event('CancelRequested', {}),
  event('ConfigRequested', { call_key, config_id: z.string(), value: configValue }),
  event('CloseRequested', {}),
  event('OrderSettled', { order: z.number(), refusal: part.optional() }),

  event('ReportStored', {
    blob: z.string(),
    items: z.array(
      z.object({ id: z.string(), type: z.enum(itemTypes), ...range, unfinished: z.literal(true).optional() }),
    ),
  }),
  event('ConfigChanged', { config: sessionConfig, options: part }),
  /** `spent` is what the agent has used since the report before. Release 0.1.0 did not record it. */
  event('ProgressChanged', { progress: part, title: part, spent: usage.optional() }),
  /** Without `end`, the session closed under the turn. */
  event('TurnEnded', { outcome: turnOutcome, end: part.optional() }),
  event('NotificationsAcked', { through_version: z.number() }),

  event('SessionClosed', { reason: closeReason, error: part.optional() }),
  event('SessionDeleted', { call_key, native: nativeDeletion }),
  // Only release 0.1.0 stored it.
  event('SessionErased', {}),
  ...effectEvents,
]);
export type SessionEvent = z.infer<typeof sessionEvent>;

const ERASURE = 'erase';

/** A deleted session's blobs are removed at once. This effect then erases all of it, with any blob that was still being written. */
export function erasureAt(due_at_ms: number): EffectEvent {
  return { type: 'EffectRequested', effect_id: ERASURE, kind: 'erase_session', due_at_ms };
}

/** In version 1, the time of the erasure was a field of the delete. */
function withErasure(stored: DomainEvent): DomainEvent[] {
  const { erase_again_at_ms, ...deleted } = stored as DomainEvent & { erase_again_at_ms: number };
  return [deleted, erasureAt(erase_again_at_ms)];
}

const erasureDone: EffectEvent = { type: 'EffectSettled', effect_id: ERASURE, outcome: 'done' };

export const sessionStream: StreamKind<SessionEvent> = streamKind('session', sessionEvent, [
  { ...effectsAdded, SessionDeleted: withErasure, SessionErased: (stored) => [erasureDone, stored] },
]);
