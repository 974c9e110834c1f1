import { type Backing, pause, systemClock } from '@synod/eventing';
import type { ClusterOptions } from '@synod/eventing/cluster';
import type { Logger } from '@synod/telemetry';
import { CommandError, messageOf } from '../command-error.ts';
import { required, type Settings } from '../settings.ts';
import { tlsFiles } from '../tls/files.ts';

const RETRY_MS = 1000;

export type ClusterAddress = Omit<ClusterOptions, 'log'>;

export function clusterAddress(settings: Settings): ClusterAddress {
  return {
    mongodbUrl: required(settings, 'SYNOD_MONGODB_URL'),
    mongodbTls: tlsFiles(settings, 'MONGODB'),
    natsUrl: required(settings, 'SYNOD_NATS_URL'),
    natsTls: tlsFiles(settings, 'NATS'),
    namespace: settings.SYNOD_NATS_NAMESPACE,
  };
}

export async function connect(address: ClusterAddress, log: Logger): Promise<Backing> {
  const { openCluster } = await import('@synod/eventing/cluster');
  return openCluster({ ...address, log }).catch(explain);
}

/** Waits for servers that are away, for as long as it takes. What waiting cannot mend still throws. */
export async function connectPatiently(address: ClusterAddress, log: Logger): Promise<Backing> {
  const { openCluster, ServerAwayError } = await import('@synod/eventing/cluster');
  for (let logged: string | undefined; ; await pause(systemClock, RETRY_MS)) {
    try {
      return await openCluster({ ...address, log });
    } catch (error) {
      if (!(error instanceof ServerAwayError)) explain(error);
      if (error.message !== logged) log.warn({ reason: error.message }, 'Waiting for a server that is away');
      logged = error.message;
    }
  }
}

function explain(error: unknown): never {
  throw new CommandError(`Cannot connect; check SYNOD_MONGODB_URL and SYNOD_NATS_URL. ${messageOf(error)}`);
}
