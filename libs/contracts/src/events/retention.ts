import { z } from 'zod';
import { retentionPeriods } from '../operations/erasure.ts';
import { event, type StreamKind, streamKind } from './stream.ts';

const retentionEvent = z.discriminatedUnion('type', [
  // Without `team`, they are the organisation's.
  event('RetentionSet', { team: z.string().optional(), periods: retentionPeriods }),
  event('RetentionInherited', { team: z.string() }),
]);
export type RetentionEvent = z.infer<typeof retentionEvent>;

/** One stream an organisation. */
export const retentionStream: StreamKind<RetentionEvent> = streamKind('retention', retentionEvent);
