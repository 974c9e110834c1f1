import { freePort, LocalServer } from '../../servers/local-server.ts';

const LOOPBACK = '127.0.0.1';

export interface RestateServer {
  /** Its `url` is the ingress, where workflows are started. */
  server: LocalServer;
  adminUrl: string;
}

/** One node, with the durability that it has by default. */
export async function startRestate(binary: string): Promise<RestateServer> {
  const [fabric, ingress, admin] = [await freePort(), await freePort(), await freePort()];
  const server = await LocalServer.launch({
    binary,
    url: `http://${LOOPBACK}:${ingress}`,
    args: (dataDir) => [
      ...[`--base-dir=${dataDir}`, '--no-logo', '--listen-mode=tcp', `--bind-port=${fabric}`],
      ...[`--bind-ip=${LOOPBACK}`, `--advertised-host=${LOOPBACK}`],
      // The default of 24 is for many cores, and would split its batches of writes.
      '--default-num-partitions=1',
      // At `info` it logs every invocation.
      '--log-filter=error,restate_ingress_http::server=info',
    ],
    env: {
      RESTATE_INGRESS__BIND_ADDRESS: `${LOOPBACK}:${ingress}`,
      RESTATE_ADMIN__BIND_ADDRESS: `${LOOPBACK}:${admin}`,
      RESTATE_DISABLE_TELEMETRY: 'true',
      DO_NOT_TRACK: '1',
    },
    listening: 'Ingress HTTP listening',
  });
  return { server, adminUrl: `http://${LOOPBACK}:${admin}` };
}
