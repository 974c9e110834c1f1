import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { exportJWK, generateKeyPair } from 'jose';
import Provider from 'oidc-provider';
import { patientServer } from '../../support/http.ts';

const MACHINE = { id: 'machine', secret: 'the secret: of a machine' };
const CONSOLE = { id: 'console', secret: 'the:secret%of+the-console' };
/** A public client, which the provider sends back to a page of its own. */
export const EDITOR = { id: 'editor', path: '/back-to-editor' };

const CLI = { id: 'cli' };

const people = {
  ada: { email: 'ada@example.com', tenant: 'acme', groups: ['sre'] },
  bob: { email: 'bob@example.com', tenant: 'acme', groups: [] },
  // As Entra sends a user in over 200 groups.
  eve: { email: 'eve@example.com', tenant: 'acme', _claim_names: { groups: 'src1' } },
  machine: { email: 'fleet@example.com', tenant: 'acme', groups: [], synod: { roles: ['runner'] } },
};

async function newKey(kid: string) {
  const { privateKey } = await generateKeyPair('RS256', { extractable: true });
  return { ...(await exportJWK(privateKey)), kid };
}

function page(context, form = 'Done') {
  context.body = form;
}

/** A real OpenID provider on loopback. Its login asks nothing: it signs in `state.person`, or refuses without one. */
export async function startProvider(publicUrl: string) {
  const server = patientServer((request, response) => {
    if (request.url?.startsWith('/interaction/')) void logIn(request, response);
    else provider.callback()(request, response);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const issuer = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const state = { person: 'ada' as string | undefined, tokenLifeSec: 3600, refreshes: 0, audience: '' };
  const keys = [await newKey('key-0')];
  let provider = configure();

  function configure(): Provider {
    const forPeople = { grant_types: ['authorization_code', 'refresh_token'] };
    const hour = 3600;
    const configured = new Provider(issuer, {
      jwks: { keys },
      cookies: { keys: ['for tests'] },
      clients: [
        {
          client_id: MACHINE.id,
          client_secret: MACHINE.secret,
          grant_types: ['client_credentials'],
          response_types: [],
        },
        {
          ...forPeople,
          client_id: CONSOLE.id,
          client_secret: CONSOLE.secret,
          redirect_uris: [`${publicUrl}/signed-in`],
        },
        {
          ...forPeople,
          client_id: EDITOR.id,
          token_endpoint_auth_method: 'none',
          redirect_uris: [issuer + EDITOR.path],
        },
        {
          client_id: CLI.id,
          token_endpoint_auth_method: 'none',
          grant_types: ['urn:ietf:params:oauth:grant-type:device_code', 'refresh_token'],
          response_types: [],
        },
      ],
      extraParams: { audience: (_context, audience = '') => void Object.assign(state, { audience }) },
      pkce: { required: () => true },
      features: {
        devInteractions: { enabled: false },
        clientCredentials: { enabled: true },
        revocation: { enabled: true },
        deviceFlow: {
          enabled: true,
          userCodeInputSource: (context, form, _out, error) =>
            page(context, error ? `${error} ${error.error_description}` : form),
          userCodeConfirmSource: page,
          successSource: page,
        },
        resourceIndicators: {
          getResourceServerInfo: (_context, audience) => ({
            audience,
            scope: 'synod',
            accessTokenFormat: 'jwt',
          }),
        },
      },
      findAccount: (_context, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
      extraTokenClaims: (_context, token) => people[token.accountId ?? token.clientId],
      issueRefreshToken: () => true,
      // Only a sign-in's first token is ever short-lived, so a test sees one renewal however slow the machine is.
      rotateRefreshToken() {
        state.refreshes++;
        state.tokenLifeSec = hour;
        return true;
      },
      // Its own error page would load a font from the internet.
      renderError(context, error) {
        context.body = error;
      },
      ttl: {
        ...{
          DeviceCode: hour,
          Grant: hour,
          IdToken: hour,
          Interaction: hour,
          RefreshToken: hour,
          Session: hour,
        },
        ...{ AccessToken: () => state.tokenLifeSec, ClientCredentials: () => state.tokenLifeSec },
      },
    });
    // Told no interval, a client asks every five seconds.
    configured.use(async (context, next) => {
      await next();
      if (context.body?.device_code) context.body.interval = 0.1;
    });
    return configured;
  }

  async function logIn(request, response): Promise<void> {
    const { params } = await provider.interactionDetails(request, response);
    const accountId = state.person;
    if (!accountId) return provider.interactionFinished(request, response, { error: 'access_denied' });
    const grant = new provider.Grant({ accountId, clientId: params.client_id });
    grant.addOIDCScope('openid offline_access');
    grant.addResourceScope(params.resource, 'synod');
    await provider.interactionFinished(request, response, {
      login: { accountId },
      consent: { grantId: await grant.save() },
    });
  }

  return {
    issuer,
    state,
    settings: {
      SYNOD_PUBLIC_URL: publicUrl,
      SYNOD_OIDC_ISSUER: issuer,
      SYNOD_OIDC_SCOPES: 'openid synod',
      SYNOD_OIDC_PRINCIPAL_CLAIM: 'email',
      SYNOD_OIDC_ORG_CLAIM: 'tenant',
      SYNOD_OIDC_ROLES_CLAIM: 'synod.roles',
      SYNOD_OIDC_GROUP_ROLES: '{"sre": ["operator", "approver"]}',
      SYNOD_OIDC_CLIENT_ID: CONSOLE.id,
      SYNOD_OIDC_CLIENT_SECRET: CONSOLE.secret,
      SYNOD_OIDC_CLI_CLIENT_ID: CLI.id,
    },
    async machineToken(resource = `${publicUrl}/mcp`): Promise<string> {
      const response = await fetch(`${issuer}/token`, {
        method: 'POST',
        headers: { authorization: `Basic ${btoa(`${MACHINE.id}:${encodeURIComponent(MACHINE.secret)}`)}` },
        body: new URLSearchParams({ grant_type: 'client_credentials', resource }),
      });
      return (await response.json()).access_token;
    },
    /** From now on it signs with a new key, and publishes the old ones too. */
    async rotateKeys(): Promise<void> {
      keys.unshift(await newKey(`key-${keys.length}`));
      provider = configure();
    },
    close: () => server.close().closeAllConnections(),
  };
}

/** A browser without pages: it keeps cookies, and follows redirects until there is none or `stopsAt` says so. */
export function browser(stopsAt = (_url: URL) => false) {
  const cookies: string[] = [];
  return async function open(url: URL, form?: Record<string, string>): Promise<{ url: URL; text: string }> {
    if (stopsAt(url)) return { url, text: '' };
    const post = form && { method: 'POST', body: new URLSearchParams(form) };
    const response = await fetch(url, {
      ...post,
      redirect: 'manual',
      headers: { cookie: cookies.join('; ') },
    });
    cookies.unshift(...response.headers.getSetCookie().map((cookie) => cookie.split(';')[0]));
    const next = response.headers.get('location');
    return next ? open(new URL(next, url)) : { url, text: await response.text() };
  };
}
