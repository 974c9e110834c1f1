import { type CliSignIn, Refusal, unavailable } from '@synod/contracts';
import * as oidc from 'openid-client';
import { trustedUrl } from '../access/settings.ts';
import { CommandError, messageOf } from '../command-error.ts';

const TIMEOUT_SEC = 10;
const OFFLINE = 'offline_access';

export interface Tokens {
  access_token: string;
  refresh_token?: string;
  /** Left out by a provider that does not say how long its tokens last. */
  renew_at_ms?: number;
}

/** What a person needs to confirm a sign-in in a browser. */
export type Invitation = oidc.DeviceAuthorizationResponse;

/** The device flow (RFC 8628). Resolves once the person has confirmed. */
export function signIn(
  plan: CliSignIn,
  invite: (invitation: Invitation) => void,
  signal: AbortSignal,
): Promise<Tokens> {
  return withProvider(plan, async (provider) => {
    const { device_authorization_endpoint, scopes_supported } = provider.serverMetadata();
    if (!device_authorization_endpoint)
      throw new CommandError(
        `The identity provider ${plan.issuer} does not offer the device flow. Set SYNOD_TOKEN.`,
      );
    // Without it, most providers give no refresh token.
    const scopes = new Set([
      ...plan.scope.split(/ +/),
      ...(scopes_supported?.includes(OFFLINE) ? [OFFLINE] : []),
    ]);
    const invitation = await oidc.initiateDeviceAuthorization(provider, {
      scope: [...scopes].join(' '),
      audience: plan.audience,
      ...resourceOf(plan),
    });
    invite(invitation);
    // With a signal of its own, the library goes on until the provider says that the code has expired.
    return tokensIn(
      await oidc.pollDeviceAuthorizationGrant(provider, invitation, resourceOf(plan), { signal }),
    );
  });
}

export function refresh(plan: CliSignIn, refresh_token: string): Promise<Tokens> {
  return withProvider(plan, async (provider) => {
    const tokens = tokensIn(await oidc.refreshTokenGrant(provider, refresh_token, resourceOf(plan)));
    return { ...tokens, refresh_token: tokens.refresh_token ?? refresh_token };
  });
}

/** Resolves to whether the provider has a way to revoke one. */
export function revoke(plan: CliSignIn, refresh_token: string): Promise<boolean> {
  return withProvider(plan, async (provider) => {
    if (!provider.serverMetadata().revocation_endpoint) return false;
    await oidc.tokenRevocation(provider, refresh_token, { token_type_hint: 'refresh_token' });
    return true;
  });
}

function resourceOf({ resource }: CliSignIn): Record<string, string> {
  return resource ? { resource } : {};
}

/** A token is renewed with a fifth of its life left, so that it outlasts the call that it is sent with. */
function tokensIn({ access_token, refresh_token, expires_in }: oidc.TokenEndpointResponse): Tokens {
  return { access_token, refresh_token, renew_at_ms: expires_in && Date.now() + expires_in * 800 };
}

/** The provider's "no" is `auth.required`, and anything else is `unavailable`: an outage must not sign anyone out. */
async function withProvider<Result>(
  { issuer, client_id }: CliSignIn,
  ask: (provider: oidc.Configuration) => Promise<Result>,
): Promise<Result> {
  if (!trustedUrl(issuer)) throw new CommandError(`The identity provider ${issuer} is not reached over TLS.`);
  const execute = issuer.startsWith('http:') ? [oidc.allowInsecureRequests] : [];
  try {
    return await ask(
      await oidc.discovery(new URL(issuer), client_id, undefined, oidc.None(), {
        execute,
        timeout: TIMEOUT_SEC,
      }),
    );
  } catch (error) {
    if (error instanceof CommandError) throw error;
    if (error instanceof oidc.ResponseBodyError && error.status < 500 && error.status !== 429) {
      const reason = [error.error, error.error_description].filter(Boolean).join(': ');
      throw new Refusal('auth.required', `The identity provider answered "${reason}".`, 'Run synod login.');
    }
    const cause = error instanceof Error && error.cause instanceof Error ? error.cause : error;
    throw unavailable(`The identity provider ${issuer} gave no usable answer: ${messageOf(cause)}.`);
  }
}
