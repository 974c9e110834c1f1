import type { Caller } from '@synod/contracts';
import type { JWTPayload, JWTVerifyGetKey } from 'jose';
import type { Published } from './published.ts';

export interface SigningKeys {
  issuer: string;
  keys: JWTVerifyGetKey;
}

/** Someone whose signed tokens a gateway accepts. */
export interface Issuer {
  readonly audiences: string[];
  readonly published: Pick<Published<SigningKeys>, 'current' | 'reread'>;
  /** Whether a token, not yet verified, says that it is from here. */
  isNamedBy(claims: JWTPayload): boolean;
  /** Whom a verified token stands for. Refuses with `auth.forbidden`, as signing in again would not help. */
  callerOf(claims: JWTPayload, overMcp: boolean): Caller;
}
