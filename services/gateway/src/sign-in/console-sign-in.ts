import { escape as escapeText, unescape as unescapeText } from 'node:querystring';
import { abridged, isRefusal, Refusal, tryParse, unavailable } from '@synod/contracts';
import { z } from 'zod';
import { malformedBody, readJson } from '../http/body.ts';
import type { Exchange } from '../http/exchange.ts';
import { askProvider, type OidcOptions, type Provider, targetOf } from '../jwt/provider.ts';
import type { Authenticator } from '../tokens/authenticator.ts';

const COOKIE = 'synod_refresh';
const KEPT = new RegExp(`(?:^|; )${COOKIE}=([^;]+)`);
/** This body is read from strangers. */
const MAX_BODY_BYTES = 8192;
const UNCACHED = { 'cache-control': 'no-store' };

const tokenRequest = z.union([
  z.strictObject({ code: z.string(), code_verifier: z.string() }),
  z.strictObject({}),
]);
const tokenAnswer = z.union([
  z.object({ access_token: z.string(), refresh_token: z.string().optional() }),
  z.object({ error: z.string() }),
]);

/**
 * The gateway's half of the authorisation code flow with PKCE. It talks to the provider for the console, which
 * may connect only to its own origin, and it keeps the refresh token in a cookie that no script can read.
 */
export class ConsoleSignIn {
  constructor(
    private readonly provider: Provider | undefined,
    private readonly authenticator: Authenticator,
  ) {}

  /** `GET /auth/provider`. The console adds its state and its challenge to the URL. */
  async describe(exchange: Exchange): Promise<void> {
    const authorization_url = this.provider?.options.client ? await this.authorizationUrl() : null;
    exchange.sendJson(200, JSON.stringify({ authorization_url }), UNCACHED);
  }

  /** `POST /auth/token` gives an access token for a code, or without one for the cookie. */
  async issue(exchange: Exchange): Promise<void> {
    const { options, client, token_endpoint } = await this.setUp();
    const grant = await grantIn(exchange, options);
    const { resource } = targetOf(options);
    const answer = await redeem(token_endpoint, client, { ...grant, ...(resource && { resource }) });
    if ('error' in answer) throw signInAgain(`The identity provider answered "${abridged(answer.error)}".`);

    const { access_token, refresh_token = grant.refresh_token } = answer;
    // The provider may have used up the old one, so the new one is kept through an outage too.
    this.keep(exchange, refresh_token);
    await this.authenticator.authenticate(`Bearer ${access_token}`).catch((error: unknown) => {
      if (!isRefusal(error, 'unavailable')) this.keep(exchange, undefined);
      throw error;
    });
    exchange.sendJson(200, JSON.stringify({ access_token }), UNCACHED);
  }

  /** `POST /auth/sign-out` */
  forget(exchange: Exchange): void {
    this.keep(exchange, undefined);
    exchange.sendJson(200, '{}');
  }

  private async authorizationUrl(): Promise<string> {
    const { options, client, authorization_endpoint } = await this.setUp();
    const url = new URL(authorization_endpoint);
    const query = {
      response_type: 'code',
      client_id: client.id,
      redirect_uri: redirectUri(options),
      scope: options.scopes,
    };
    for (const [name, value] of Object.entries({ ...query, ...targetOf(options) }))
      url.searchParams.set(name, value);
    return url.href;
  }

  private async setUp() {
    const { provider } = this;
    const client = provider?.options.client;
    const { authorization_endpoint, token_endpoint } = (client && (await provider.published.current())) ?? {};
    if (provider && client && authorization_endpoint && token_endpoint) {
      return { options: provider.options, client, authorization_endpoint, token_endpoint };
    }
    throw new Refusal(
      'not_found',
      'This gateway has no identity provider that signs people in.',
      'Sign in with a token, or set SYNOD_OIDC_ISSUER and SYNOD_OIDC_CLIENT_ID.',
    );
  }

  private keep({ response }: Exchange, refreshToken: string | undefined): void {
    const value = refreshToken ? escapeText(refreshToken) : '; Max-Age=0';
    const secure = this.provider?.options.publicUrl.startsWith('https:') ? '; Secure' : '';
    response.setHeader('set-cookie', `${COOKIE}=${value}; Path=/auth; HttpOnly; SameSite=Strict${secure}`);
  }
}

function redirectUri({ publicUrl }: OidcOptions): string {
  return `${publicUrl}/signed-in`;
}

async function grantIn(exchange: Exchange, options: OidcOptions): Promise<Record<string, string>> {
  const isSmall = Number(exchange.header('content-length')) <= MAX_BODY_BYTES;
  const { data } = tryParse(tokenRequest, isSmall && (await readJson(exchange.request)));
  if (!data)
    throw malformedBody(`The body must be {} or a code with its code_verifier, in ${MAX_BODY_BYTES} bytes.`);
  if ('code' in data)
    return { grant_type: 'authorization_code', redirect_uri: redirectUri(options), ...data };
  const kept = KEPT.exec(exchange.header('cookie') ?? '')?.[1];
  if (!kept) throw signInAgain('The sign-in has ended.');
  return { grant_type: 'refresh_token', refresh_token: unescapeText(kept) };
}

async function redeem(
  url: string,
  { id, secret }: NonNullable<OidcOptions['client']>,
  grant: Record<string, string>,
): Promise<z.infer<typeof tokenAnswer>> {
  const basic = secret && btoa(`${encodeURIComponent(id)}:${encodeURIComponent(secret)}`);
  const request: RequestInit = basic
    ? { headers: { authorization: `Basic ${basic}` }, body: new URLSearchParams(grant) }
    : { body: new URLSearchParams({ ...grant, client_id: id }) };
  const response = await askProvider(url, { ...request, method: 'POST' }).catch(() => undefined);
  const { data } = tryParse(tokenAnswer, await response?.json().catch(() => undefined));
  // An outage must not sign anyone out.
  if (!response || response.status >= 500 || !data) throw unavailable('The identity provider gave no token.');
  return data;
}

function signInAgain(message: string): Refusal {
  return new Refusal('auth.required', message, 'Sign in again.');
}
