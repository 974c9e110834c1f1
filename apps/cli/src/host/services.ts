import type { RequestListener } from 'node:http';
import { join } from 'node:path';
import type { ConnectorOptions } from '@synod/connector';
import type { ServiceName } from '@synod/contracts';
import type { Environment, Service } from '@synod/eventing';
import type { GatewayOptions } from '@synod/gateway';
import { accessOptions } from '../access/options.ts';
import type { Invocation } from '../invocation.ts';
import type { Settings } from '../settings.ts';

/** Only the embedded backing has a data folder, and it stays on loopback. */
export function gatewayOptions(
  { version, commit, installDir }: Invocation,
  settings: Settings,
  dataDir?: string,
): GatewayOptions {
  return {
    adminToken: settings.SYNOD_ADMIN_TOKEN,
    maxWaitMs: settings.SYNOD_MAX_WAIT_MS,
    ...accessOptions(settings, dataDir ? 'localhost' : settings.SYNOD_HOST),
    version,
    consoleDir: join(installDir, 'apps/console/dist'),
    installation: {
      commit,
      install_path: installDir,
      backing: dataDir ? 'embedded' : 'cluster',
      data_dir: dataDir ?? null,
    },
  };
}

export interface HostedService extends Service {
  listener?: RequestListener;
}

export interface ServiceOptions {
  gateway: GatewayOptions;
  connector?: ConnectorOptions;
}

type Start = (env: Environment, options: ServiceOptions) => Promise<HostedService>;

/** In starting order: each comes after those that it calls. A process loads only the ones that it runs. */
const starters: Record<ServiceName, Start> = {
  builder: async (env) => (await import('@synod/builder')).startBuilder(env),
  orchestrator: async (env) => (await import('@synod/orchestrator')).startOrchestrator(env),
  projector: async (env) => (await import('@synod/projector')).startProjector(env),
  leases: async (env) => (await import('@synod/leases')).startLeases(env),
  connector: async (env, { connector }) => (await import('@synod/connector')).startConnector(env, connector),
  gateway: async (env, { gateway }) => (await import('@synod/gateway')).startGateway(env, gateway),
};

/** Starts the named services as one, with the gateway's listener if it is among them. */
export async function startServices(
  names: readonly ServiceName[],
  env: Environment,
  options: ServiceOptions,
): Promise<HostedService> {
  const started: HostedService[] = [];
  for (const name of Object.keys(starters) as ServiceName[]) {
    if (!names.includes(name)) continue;
    started.push(await starters[name]({ ...env, log: env.log.child({ service: name }) }, options));
    env.metrics.services.follow({ component: name, version: options.gateway.version }, () => 1);
  }
  return {
    listener: started.find((service) => service.listener)?.listener,
    async stop() {
      for (const service of started.toReversed()) await service.stop();
    },
  };
}
