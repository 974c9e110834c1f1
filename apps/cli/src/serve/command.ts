import { type ServiceName, serviceNames } from '@synod/contracts';
import { createLogger } from '@synod/telemetry';
import { CommandError } from '../command-error.ts';
import { connectorOptions } from '../host/connector-options.ts';
import { Host } from '../host/host.ts';
import { gatewayOptions } from '../host/services.ts';
import { startTelemetry } from '../host/telemetry.ts';
import { type Invocation, stopped, unlessStopped } from '../invocation.ts';
import { readSettings } from '../settings.ts';
import { clusterAddress, connectPatiently } from './cluster.ts';

function servicesNamed(names: string[]): readonly ServiceName[] {
  const known: string[] = [...serviceNames, 'all'];
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) {
    throw new CommandError(
      `There is no service ${JSON.stringify(unknown)}. Choose from ${known.join(', ')}.`,
    );
  }
  return serviceNames.filter((name) => names.includes(name) || names.includes('all'));
}

export async function serve(
  invocation: Invocation,
  options: { names: string[]; port?: number },
): Promise<void> {
  const services = servicesNamed(options.names);
  const settings = readSettings(invocation.variables);
  const address = clusterAddress(settings);
  const log = createLogger(settings.SYNOD_LOG_LEVEL);
  if (services.includes('gateway') && settings.SYNOD_ADMIN_TOKEN === undefined) {
    log.warn('SYNOD_ADMIN_TOKEN is not set, so only tokens made earlier are accepted');
  }

  const serviceName = services.length === 1 ? `synod-${services[0]}` : 'synod';
  const host = new Host(log, await startTelemetry(invocation, serviceName, log));
  const url = await host.listen(settings.SYNOD_HOST, options.port ?? settings.SYNOD_PORT);
  const starting = connectPatiently(address, log).then((backing) =>
    host.start(services, backing, {
      gateway: gatewayOptions(invocation, settings),
      connector: connectorOptions(invocation, settings),
    }),
  );
  if (await unlessStopped(invocation.stop, starting)) {
    invocation.print(`Synod ${invocation.version} (${services.join(', ')}) is ready at ${url}`);
    await stopped(invocation.stop);
  }
  await host.drain(settings.SYNOD_DRAIN_DELAY_MS);
}
