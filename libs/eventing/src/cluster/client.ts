import type { Logger } from '@synod/telemetry';
import type { Bus } from '../ports/bus.ts';
import { NatsBus } from './nats/bus.ts';
import { Link } from './nats/link.ts';
import type { TlsFiles } from './tls-files.ts';

/** A connection to NATS alone, for a client that only sends requests and holds no database credentials. */
export async function openBusClient(options: {
  natsUrl: string;
  natsTls?: TlsFiles;
  namespace: string;
  log: Logger;
}): Promise<{ bus: Bus; close(): Promise<void> }> {
  const link = await Link.open(options.natsUrl, options.namespace, options.log, options.natsTls);
  const bus = new NatsBus(link, true);
  return { bus, close: () => bus.close() };
}
