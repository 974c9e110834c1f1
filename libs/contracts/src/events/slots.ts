import { z } from 'zod';
import { effectEvents } from './effect.ts';
import { event, type StreamKind, streamKind } from './stream.ts';

const run = { run_id: z.string() };

const slotsEvent = z.discriminatedUnion('type', [
  // There was room, so a run may be created under this id. It counts as live from now on.
  event('RunAdmitted', run),
  // A start was answered with this live run.
  event('RunJoined', run),
  // A run asks once when it starts and once for each retry, and `turn` counts those times.
  event('RunQueued', { ...run, turn: z.number(), limit: z.number(), ancestors: z.array(z.string()) }),
  event('SlotGranted', run),
  // It is being cancelled, to make room for a newer run.
  event('RunReplaced', run),
  event('RunLeft', run),
  ...effectEvents,
]);
export type SlotsEvent = z.infer<typeof slotsEvent>;

/** One stream for each concurrency key of a harness. */
export const slotsStream: StreamKind<SlotsEvent> = streamKind('slots', slotsEvent);
