import type { RequestListener } from 'node:http';
import { type Environment, Repository, type Service, serve } from '@synod/eventing';
import { createApp, type MessageClasses } from './app.ts';
import { Dispatcher } from './dispatcher.ts';
import { Connections } from './http/connections.ts';
import type { Sites } from './http/guards.ts';
import { type OidcOptions, Provider } from './jwt/provider.ts';
import { type KubernetesOptions, ServiceAccounts } from './jwt/service-accounts.ts';
import { JwtVerifier } from './jwt/verifier.ts';
import { McpEndpoint } from './mcp/endpoint.ts';
import { type Allowance, RateLimits } from './rate-limits.ts';
import { relayRoute } from './relay.ts';
import { type Installation, statusRoute } from './status.ts';
import { adminRoutes } from './tokens/admin.ts';
import { Authenticator } from './tokens/authenticator.ts';
import { Custodian } from './tokens/custody.ts';
import { keyring } from './tokens/keyring.ts';
import { whoamiRoute } from './tokens/whoami.ts';

/** Who may reach the gateway, and how often. */
export interface AccessOptions {
  sites?: Sites;
  allowance?: Allowance;
  oidc?: OidcOptions;
  kubernetes?: KubernetesOptions;
}

export interface GatewayOptions extends AccessOptions {
  /** The first admin's token. Without it, only stored tokens are accepted. */
  adminToken?: string;
  /** The backing's. Without it, a restore from a backup goes unnoticed. */
  copyId?: string;
  /** The cap on every wait, whether the caller named it or not. */
  maxWaitMs: number;
  /** Synod's version, as clients are told it. */
  version: string;
  installation?: Installation;
  /** The built console. Without it, or if the folder is missing, only the API is served. */
  consoleDir?: string;
  /** Those of the server that will call the listener. Without them, each request costs more. */
  messageClasses?: MessageClasses;
}

/** Starts one replica. Whoever owns the HTTP server hands its requests to `listener`. */
export async function startGateway(
  env: Environment,
  options: GatewayOptions,
): Promise<Service & { listener: RequestListener }> {
  const { adminToken, maxWaitMs, version, oidc, kubernetes } = options;
  const provider = oidc && new Provider(env, oidc);
  const issuers = [provider, kubernetes && new ServiceAccounts(env, kubernetes)].filter((one) => !!one);
  const keyrings = new Repository(env, keyring);
  const custodian = new Custodian(env, keyrings, options.copyId ?? 'unknown');
  // Now, so that every backup from here on says where it was made. After a failure, the first API token tries again.
  await custodian.store().catch(() => {});
  const authenticator = new Authenticator(
    env,
    keyrings,
    custodian,
    new JwtVerifier(env.clock, issuers),
    adminToken,
  );
  const limits = new RateLimits(env.clock, options.allowance ?? {});
  const dispatcher = new Dispatcher(env, maxWaitMs, limits, [
    ...adminRoutes({ env, keyrings, custodian }),
    whoamiRoute,
    statusRoute(env, options),
  ]);
  const service = await serve(env, 'gateway', [relayRoute(authenticator, dispatcher)]);
  const connections = new Connections(env);
  const mcp = new McpEndpoint(env, dispatcher, version);

  return {
    listener: createApp({ ...options, env, authenticator, dispatcher, connections, mcp, provider }),
    async stop() {
      await dispatcher.stop();
      await Promise.all([mcp.stop(), authenticator.stop(), connections.stop(), service.stop()]);
    },
  };
}
