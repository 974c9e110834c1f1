import type { Caller } from '@synod/contracts';
import { type Environment, sha256 } from '@synod/eventing';
import { type Custodian, isSuspended } from './custody.ts';
import { FIRST_ADMIN } from './first-admin.ts';
import type { Keyrings } from './keyring.ts';
import { KeyringCache } from './keyring-cache.ts';
import { authRequired, expiredToken, suspendedToken, unknownToken } from './refusals.ts';
import { parseToken } from './token-text.ts';

const BEARER = /^bearer +(\S.*)$/i;

/** Checks the tokens that others have issued. */
interface ForeignTokens {
  callerOf(token: string, hash: string, overMcp: boolean): Promise<Caller>;
}

/** Only hashes are compared, so the time that a comparison takes says nothing about a secret. */
export class Authenticator {
  private readonly cache: KeyringCache;
  private readonly adminHash: string | undefined;

  constructor(
    private readonly env: Environment,
    keyrings: Keyrings,
    private readonly custodian: Custodian,
    private readonly jwts: ForeignTokens,
    adminToken: string | undefined,
  ) {
    this.cache = new KeyringCache(env, keyrings);
    this.adminHash = adminToken && sha256(adminToken);
  }

  /** Refuses with `auth.required` or `auth.forbidden`, or with `unavailable` when the store or an issuer cannot say. */
  async authenticate(authorization: string | undefined, overMcp = false): Promise<Caller> {
    const text = authorization && BEARER.exec(authorization)?.[1];
    if (!text) throw authRequired('The request has no bearer token.');
    const hash = sha256(text);
    if (hash === this.adminHash) return FIRST_ADMIN;

    const named = parseToken(text);
    if (!named) return this.jwts.callerOf(text, hash, overMcp);
    const store = await this.custodian.store();
    const token = await this.cache.find(named.org, named.token_id);
    if (token?.token_hash !== hash) throw unknownToken();
    if (token.revoked_at_ms !== null) throw authRequired('The bearer token has been revoked.');
    if (token.expires_at_ms !== null && token.expires_at_ms <= this.env.clock.now()) throw expiredToken();
    if (isSuspended(token, store)) throw suspendedToken();
    return {
      org: named.org,
      principal: token.name,
      groups: token.groups,
      roles: token.roles,
      work: token.work,
    };
  }

  stop(): Promise<void> {
    return this.cache.close();
  }
}
