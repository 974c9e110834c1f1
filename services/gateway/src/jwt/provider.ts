import type { Caller, Role } from '@synod/contracts';
import type { Environment } from '@synod/eventing';
import { createLocalJWKSet, type JSONWebKeySet, type JWTPayload } from 'jose';
import { z } from 'zod';
import { agentOf, clientOf } from './agents.ts';
import { type ClaimMapping, callerFrom } from './claims.ts';
import type { Issuer, SigningKeys } from './issuer.ts';
import { ISSUER_TIMEOUT_MS, Published } from './published.ts';

export interface OidcOptions extends ClaimMapping {
  issuer: string;
  /** The origin at which the gateway is reached. */
  publicUrl: string;
  /** Left out, tokens are asked for and made out to the gateway's own URL (RFC 8707). */
  audiences?: string[];
  /** Separated by spaces. */
  scopes: string;
  /** As whom the console signs people in. */
  client?: { id: string; secret?: string };
  /** The public client as which `synod login` signs people in. */
  cliClientId?: string;
  /** Besides those two, the clients whose tokens are not an agent's. */
  trustedClients?: string[];
  /** The most that an agent's token may have. */
  agentRoles?: Role[];
}

function configurationOf(issuer: string) {
  const endpoint = z.url({ protocol: issuer.startsWith('https:') ? /^https$/ : /^https?$/ });
  return z.object({
    issuer: z.literal(issuer),
    jwks_uri: endpoint,
    // An issuer of tokens for machines, such as a CI system, has neither.
    authorization_endpoint: endpoint.optional(),
    token_endpoint: endpoint.optional(),
  });
}
type Configuration = z.infer<ReturnType<typeof configurationOf>>;

/** The organisation's OpenID Connect provider. */
export class Provider implements Issuer {
  readonly audiences: string[];
  readonly published: Published<Configuration & SigningKeys>;

  constructor(
    env: Environment,
    readonly options: OidcOptions,
  ) {
    const { issuer, publicUrl, audiences } = options;
    // Clients differ on whether a bare origin ends in a slash.
    this.audiences = audiences ?? [`${publicUrl}/mcp`, publicUrl, `${publicUrl}/`];
    this.published = new Published(env, 'The identity provider', () => discover(issuer));
  }

  isNamedBy({ iss }: JWTPayload): boolean {
    return iss === this.options.issuer;
  }

  /** MCP clients may register themselves, so every client that is not known is taken for one. */
  callerOf(claims: JWTPayload, overMcp: boolean): Caller {
    const { client, cliClientId, trustedClients = [], agentRoles } = this.options;
    const person = callerFrom(claims, this.options);
    const issuedTo = clientOf(claims);
    const isTrusted = [client?.id, cliClientId, ...trustedClients].some((id) => id && id === issuedTo);
    return isTrusted && !overMcp ? person : agentOf(person, agentRoles);
  }
}

/** What a token is asked for. Auth0 reads `audience`; a provider that has an audience of its own may refuse `resource`. */
export function targetOf({ audiences, publicUrl }: OidcOptions): { audience: string; resource?: string } {
  const resource = `${publicUrl}/mcp`;
  return audiences?.[0] ? { audience: audiences[0] } : { audience: resource, resource };
}

async function discover(issuer: string): Promise<Configuration & SigningKeys> {
  const url = `${issuer.replace(/\/$/, '')}/.well-known/openid-configuration`;
  const configuration = configurationOf(issuer).parse(await getJson(url));
  return {
    ...configuration,
    keys: createLocalJWKSet((await getJson(configuration.jwks_uri)) as JSONWebKeySet),
  };
}

/** A redirect is not followed, as it could lead off TLS. */
export function askProvider(url: string, request?: RequestInit): Promise<Response> {
  return fetch(url, { ...request, redirect: 'manual', signal: AbortSignal.timeout(ISSUER_TIMEOUT_MS) });
}

async function getJson(url: string): Promise<unknown> {
  const response = await askProvider(url);
  const body = await response.text();
  if (!response.ok) throw new Error(`${url} answered with HTTP status ${response.status}.`);
  return JSON.parse(body);
}
