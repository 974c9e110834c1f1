import type { TestProject } from 'vitest/node';
import { NoServersError, type Servers, startServers } from './servers.ts';

interface Shared {
  servers: Promise<Servers | undefined>;
  users: number;
}

// Vitest loads this file anew for each project that names it, and they are to share one pair of servers.
const scope = globalThis as { synodTestServers?: Shared };

/** Provides `servers`: the URLs of one MongoDB and one NATS that last for the whole test run. */
export default async function setup(project: TestProject): Promise<() => Promise<void>> {
  scope.synodTestServers ??= { servers: startOrSkip(), users: 0 };
  const shared = scope.synodTestServers;
  const servers = await shared.servers;
  shared.users++;
  project.provide(
    'servers',
    servers && { mongodbUrl: patient(servers.mongodbUrl), natsUrl: servers.natsUrl },
  );

  return async () => {
    if (--shared.users > 0) return;
    scope.synodTestServers = undefined;
    await servers?.stop();
  };
}

/** On a busy machine, a pause is no outage. A test of outages has a MongoDB of its own, with Synod's usual timeouts. */
function patient(url: string): string {
  const timeouts = ['serverSelection', 'connect', 'socket', 'waitQueue'].filter(
    (name) => !url.includes(name),
  );
  return timeouts.reduce((all, name) => `${all}${all.includes('?') ? '&' : '?'}${name}TimeoutMS=60000`, url);
}

async function startOrSkip(): Promise<Servers | undefined> {
  try {
    return await startServers();
  } catch (error) {
    if (!(error instanceof NoServersError) || process.env.CI === 'true') throw error;
    console.warn(`Skipping the tests that need MongoDB and NATS.\n${error.message}`);
    return undefined;
  }
}
