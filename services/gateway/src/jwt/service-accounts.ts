import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import type { IncomingMessage } from 'node:http';
import { get } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { type Caller, DEFAULT_ORG, type HeldRole, Refusal } from '@synod/contracts';
import type { Environment } from '@synod/eventing';
import { createLocalJWKSet, type JSONWebKeySet, type JWTPayload } from 'jose';
import { z } from 'zod';
import type { Issuer, SigningKeys } from './issuer.ts';
import { ISSUER_TIMEOUT_MS, Published } from './published.ts';

const SUBJECT = /^system:serviceaccount:([^:]+):([^:]+)$/;
const configuration = z.object({ issuer: z.string().min(1) });

export interface KubernetesOptions {
  /** The API server. */
  url: string;
  /** Holds the gateway's own `token`, and the `ca.crt` of the API server. */
  credentialsDir: string;
  audience: string;
  /** By `NAMESPACE/NAME`, or else by `NAMESPACE/*`. */
  accounts: Record<string, { roles: HeldRole[]; org?: string; groups?: string[] }>;
}

/** The cluster in which the gateway runs, as an issuer. Only the accounts that are named have roles. */
export class ServiceAccounts implements Issuer {
  readonly audiences: string[];
  readonly published: Published<SigningKeys>;

  constructor(
    env: Environment,
    private readonly options: KubernetesOptions,
  ) {
    this.audiences = [options.audience];
    this.published = new Published(env, 'The Kubernetes API server', () => this.discover());
  }

  isNamedBy({ sub }: JWTPayload): boolean {
    return typeof sub === 'string' && SUBJECT.test(sub);
  }

  callerOf({ sub = '' }: JWTPayload): Caller {
    const [, namespace, name] = SUBJECT.exec(sub) ?? [];
    const { accounts } = this.options;
    const account = accounts[`${namespace}/${name}`] ?? accounts[`${namespace}/*`];
    if (account) return { org: DEFAULT_ORG, groups: [], ...account, principal: sub };
    throw new Refusal(
      'auth.forbidden',
      `The service account ${namespace}/${name} has no role in Synod.`,
      "Add it to the gateway's SYNOD_KUBERNETES_ACCOUNTS.",
    );
  }

  /** The document's own `jwks_uri` is often an address that pods cannot reach, and must not get our token. */
  private async discover(): Promise<SigningKeys> {
    const { issuer } = configuration.parse(await this.getJson('/.well-known/openid-configuration'));
    return { issuer, keys: createLocalJWKSet((await this.getJson('/openid/v1/jwks')) as JSONWebKeySet) };
  }

  /** The credentials are read each time, since the kubelet replaces them. */
  private async getJson(path: string): Promise<unknown> {
    const read = (name: string): Promise<string> => readFile(join(this.options.credentialsDir, name), 'utf8');
    const [token, ca] = await Promise.all([read('token'), read('ca.crt')]);
    const request = get(`${this.options.url.replace(/\/$/, '')}${path}`, {
      ca,
      headers: { authorization: `Bearer ${token.trim()}` },
      signal: AbortSignal.timeout(ISSUER_TIMEOUT_MS),
    });
    // A later error also ends the response, and is reported there.
    const [response] = (await once(
      request.on('error', () => {}),
      'response',
    )) as [IncomingMessage];
    const body = await text(response);
    if (response.statusCode !== 200)
      throw new Error(`${path} answered with HTTP status ${response.statusCode}.`);
    return JSON.parse(body);
  }
}
