import { type Environment, type Service, serve } from '@synod/eventing';
import { httpRoute } from './calls/http.ts';
import { Connections } from './connections/connections.ts';
import { connectionRoutes } from './connections/routes.ts';
import { Forges } from './forges/forges.ts';
import { probeForge } from './forges/probe.ts';
import { forgeRoutes } from './forges/routes.ts';
import { startNotifications } from './notifications/index.ts';
import { OutboundClient, type OutboundOptions } from './outbound/client.ts';
import { Secrets } from './secrets.ts';
import { webhookRoutes } from './webhooks/routes.ts';

export interface ConnectorOptions extends OutboundOptions {
  /** Without it, every secret is missing. */
  secretsDir?: string;
  /** Where people reach the console, for links. */
  publicUrl?: string;
}

export async function startConnector(env: Environment, options: ConnectorOptions = {}): Promise<Service> {
  const secrets = new Secrets(options.secretsDir);
  const client = new OutboundClient(env.clock, options);
  const connections = new Connections(env, secrets, client);
  const forges = new Forges(env.clock);
  const notifications = startNotifications(env, { connections, secrets, publicUrl: options.publicUrl });
  const served = await serve(env, 'connector', [
    ...connectionRoutes(connections, (line) => probeForge(forges, line)),
    ...forgeRoutes(env, connections, forges, options.publicUrl),
    httpRoute(connections, env.clock),
    ...notifications.routes,
    ...webhookRoutes(env, secrets),
  ]);
  return {
    async stop() {
      forges.stop();
      await Promise.all([notifications.stop(), served.stop(), client.stop()]);
      await connections.close();
    },
  };
}
