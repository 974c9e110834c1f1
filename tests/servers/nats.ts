import { findOrFetchBinary } from './binaries.ts';
import { freePort, LocalServer } from './local-server.ts';

/** A private NATS with JetStream. `args` go to `nats-server`. */
export async function startNats({ args = [] }: { args?: string[] } = {}): Promise<LocalServer> {
  const binary = await findOrFetchBinary('nats-server');
  const port = await freePort();
  return LocalServer.launch({
    binary,
    url: `nats://127.0.0.1:${port}`,
    args: (dataDir) => [
      '-js',
      '--addr',
      '127.0.0.1',
      '--port',
      String(port),
      '--store_dir',
      dataDir,
      ...args,
    ],
    listening: 'Server is ready',
  });
}

/** Three servers, named `n0` to `n2`. They may still be electing JetStream's leader. */
export async function startNatsCluster({ args = [] }: { args?: string[] } = {}): Promise<LocalServer[]> {
  const routes = [await freePort(), await freePort(), await freePort()].map(
    (port) => `nats://127.0.0.1:${port}`,
  );
  const shared = ['--cluster_name', 'synod', '--routes', routes.join(','), ...args];
  return Promise.all(
    routes.map((route, number) =>
      startNats({ args: ['--name', `n${number}`, '--cluster', route, ...shared] }),
    ),
  );
}
