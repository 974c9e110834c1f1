import { type Caller, isRefusal, type Refusal } from '@synod/contracts';
import type { Clock } from '@synod/eventing';
import { decodeJwt, errors, type JWTPayload, jwtVerify } from 'jose';
import { LRUCache } from 'lru-cache';
import { authRequired, expiredToken, unknownToken } from '../tokens/refusals.ts';
import type { Issuer, SigningKeys } from './issuer.ts';
import { REREAD_AFTER_MS } from './published.ts';

/** Only those whose verifying key cannot sign. */
const ALGORITHMS = ['RS', 'PS', 'ES']
  .flatMap((kind) => [`${kind}256`, `${kind}384`, `${kind}512`])
  .concat('EdDSA', 'Ed25519');
/** How far an issuer's clock may be ahead of ours. Expiry gets no such grace. */
const CLOCK_SKEW_SEC = 60;
/** Past this, the token that was used longest ago is verified again when it comes back. */
const TOKENS_KEPT = 20_000;

interface Verified {
  caller: Caller;
  mcpCaller: Caller;
  expiresAtMs: number;
  checkedAtMs: number;
}

/** A token costs one look-up. Its signature is checked again as often as keys are read, since its key may be withdrawn. */
export class JwtVerifier {
  private readonly verified = new LRUCache<string, Verified>({ max: TOKENS_KEPT });

  constructor(
    private readonly clock: Clock,
    private readonly issuers: Issuer[],
  ) {}

  async callerOf(token: string, hash: string, overMcp: boolean): Promise<Caller> {
    const known = this.verified.get(hash);
    const isFresh = known && this.clock.monotonic() - known.checkedAtMs < REREAD_AFTER_MS;
    const verified = isFresh ? known : await this.verify(token, hash);
    if (verified.expiresAtMs <= this.clock.now()) throw expiredToken();
    return overMcp ? verified.mcpCaller : verified.caller;
  }

  private async verify(token: string, hash: string): Promise<Verified> {
    const unverified = claimsIn(token);
    const issuer = this.issuers.find((one) => one.isNamedBy(unverified));
    if (!issuer) throw authRequired('The bearer token is from an issuer that this gateway does not trust.');

    const claims = await this.check(token, issuer, await issuer.published.current())
      .catch(async (error: unknown) => {
        // The issuer may have turned to a new key since its keys were read.
        if (!(error instanceof errors.JWKSNoMatchingKey)) throw error;
        return this.check(token, issuer, await issuer.published.reread());
      })
      .catch((error: unknown) => {
        throw isRefusal(error) ? error : refusalOf(error, issuer);
      });
    const verified = {
      caller: issuer.callerOf(claims, false),
      mcpCaller: issuer.callerOf(claims, true),
      expiresAtMs: Number(claims.exp) * 1000,
      checkedAtMs: this.clock.monotonic(),
    };
    this.verified.set(hash, verified);
    return verified;
  }

  private async check(
    token: string,
    { audiences }: Issuer,
    { issuer, keys }: SigningKeys,
  ): Promise<JWTPayload> {
    const { payload } = await jwtVerify(token, keys, {
      issuer,
      audience: audiences,
      algorithms: ALGORITHMS,
      requiredClaims: ['exp'],
      clockTolerance: CLOCK_SKEW_SEC,
      currentDate: new Date(this.clock.now()),
    });
    return payload;
  }
}

function claimsIn(token: string): JWTPayload {
  try {
    return decodeJwt(token);
  } catch {
    throw unknownToken();
  }
}

function refusalOf(error: unknown, { audiences }: Issuer): Refusal {
  if (error instanceof errors.JWTExpired) return expiredToken();
  if (!(error instanceof errors.JWTClaimValidationFailed)) {
    return authRequired('The bearer token is not signed by a key of its issuer.');
  }
  return error.claim === 'aud'
    ? authRequired(`The bearer token was not made for the audience ${audiences.join(' or ')}.`)
    : authRequired(`The bearer token's claim "${error.claim}" is missing or not acceptable.`);
}
