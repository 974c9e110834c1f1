import { z } from 'zod';
import { auditEntry } from '../ledger/audit.ts';
import { spendGroup, usage } from '../ledger/spend.ts';
import { method } from '../method.ts';
import { event, type StreamKind, streamKind } from './stream.ts';

const id = z.string();

const ledgerEvent = z.discriminatedUnion('type', [
  /** Each sum and mark is the whole new value of its row, so applying it twice changes nothing. */
  event('Booked', {
    entries: z.array(auditEntry),
    sums: z.array(spendGroup.extend({ id, ...usage.shape })),
    team_sums: z.array(z.object({ id, cost_micro_usd: z.number() })),
    /** How far another stream is booked, and for how much. Its id is that stream's category and key. */
    marks: z.array(
      z.object({ id, version: z.number(), spent: usage.optional(), discard_after_ms: z.number().optional() }),
    ),
    /** The longest that any entry so far has taken to be booked. */
    late_ms: z.number(),
  }),
]);
export type LedgerEvent = z.infer<typeof ledgerEvent>;

/** One stream holds an organisation's audit entries and spend, which outlive the streams that they came from. */
export const ledgerStream: StreamKind<LedgerEvent> = streamKind('ledger', ledgerEvent);
export const LEDGER_KEY = 'ledger';

const refusalEvent = z.discriminatedUnion('type', [event('CallRefused', { code: z.string() })]);
export type RefusalEvent = z.infer<typeof refusalEvent>;

/** A call that was refused for lack of rights changes no stream, so it gets one of its own. */
export const refusalStream: StreamKind<RefusalEvent> = streamKind('refusal', refusalEvent);

export const ledgerMethods = {
  /** Resolves once the ledger has all the spend and entries of these streams, which may then be erased. */
  book: method<{ streams: { org: string; category: string; key: string }[] }, object>('projector', 'book'),
  /** Removes the audit entries that were booked before a time. The sums stay. */
  trim: method<{ org: string; before_ms: number }, object>('projector', 'trim_ledger'),
};
