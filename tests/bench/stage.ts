import { createToken, type HeldRole, serviceNames } from '@synod/contracts';
import { isolatedCluster, startMongo, startNats } from '../servers/index.ts';
import { Deployment, type DeploymentPlan } from '../support/deployment.ts';
import { Caller } from './caller.ts';

/** Process ids by name. */
export type Processes = Record<string, number>;

export function withoutLoad({ load: _load, ...processes }: Processes): Processes {
  return processes;
}

/** Those that run the services now. */
export function processesOf(deployment: Deployment): Processes {
  const names = deployment.processes().length > 1 ? serviceNames : [undefined];
  return Object.fromEntries(
    names.map((name) => [name ?? 'all', deployment.processes(name)[0]?.pid as number]),
  );
}

/** A process for each service, or one for all. */
export const layouts = ['services', 'serve all'] as const;
export type Layout = (typeof layouts)[number];

export interface Stage {
  deployment: Deployment;
  /** The services, both servers, and this process as `load`. */
  processes: Processes;
  /** A caller with a stored token of its own. Its calls in flight fail when the stage is taken down. */
  callerWith(...roles: HeldRole[]): Promise<Caller>;
  callerIn(org: string, ...roles: HeldRole[]): Promise<Caller>;
}

/** Runs `use` on new servers and services, so that no measurement pays for another's data. */
export async function onStage<Result>(
  use: (stage: Stage) => Promise<Result>,
  {
    settings,
    release,
    layout = 'services',
  }: Pick<DeploymentPlan, 'settings' | 'release'> & { layout?: Layout } = {},
): Promise<Result> {
  const [mongo, nats] = await Promise.all([startMongo(), startNats()]);
  const cluster = isolatedCluster({ mongodbUrl: mongo.url, natsUrl: nats.url });
  const deployment = new Deployment({
    cluster,
    release,
    replicas: 1,
    together: layout === 'serve all',
    settings: { SYNOD_LOG_LEVEL: 'warn', ...settings },
  });
  const callers: Caller[] = [];

  function callerOf(token: string): Caller {
    const caller = new Caller(deployment.access.gatewayUrls[0] as string, token);
    callers.push(caller);
    return caller;
  }

  try {
    await deployment.start();
    const admin = callerOf(deployment.access.adminToken);
    const callerIn = async (org: string | undefined, ...roles: HeldRole[]): Promise<Caller> =>
      callerOf((await admin.call(createToken, { name: roles.join('-'), roles, org })).token);
    return await use({
      deployment,
      processes: {
        ...processesOf(deployment),
        mongod: mongo.pid as number,
        nats: nats.pid as number,
        load: process.pid,
      },
      callerWith: (...roles) => callerIn(undefined, ...roles),
      callerIn,
    });
  } finally {
    for (const caller of callers) caller.close();
    // A warning may explain a failure or a poor figure.
    for (const server of deployment.processes()) if (server.url) process.stderr.write(server.log());
    await deployment.remove().finally(() => Promise.all([mongo.stop(), nats.stop()]));
  }
}
