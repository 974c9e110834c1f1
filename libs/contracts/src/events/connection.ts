import { z } from 'zod';
import { connection } from '../connections.ts';
import { event, type StreamKind, streamKind } from './stream.ts';

const connectionEvent = z.discriminatedUnion('type', [
  event('ConnectionPut', { connection }),
  event('ConnectionDeleted', { key: z.string() }),
]);
export type ConnectionEvent = z.infer<typeof connectionEvent>;

/** One stream holds all of an organisation's connections. */
export const connectionStream: StreamKind<ConnectionEvent> = streamKind('connection', connectionEvent);
