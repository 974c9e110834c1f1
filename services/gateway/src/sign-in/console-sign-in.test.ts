import { expect, test } from 'vitest';
import { newKey, openWithProvider } from '../testing/issuers.ts';

const key = await newKey('only');
const code = { code: 'c', code_verifier: 'v' };

async function open(options = { client: { id: 'console' } }) {
  const { url, provider, sign } = await openWithProvider(key, options);
  provider.tokens = { access_token: await sign(key), refresh_token: 'a b;c' };
  async function ask(body, cookie = '') {
    const response = await fetch(`${url}/auth/token`, {
      method: 'POST',
      body: JSON.stringify(body),
      headers: { cookie },
    });
    return {
      status: response.status,
      cookie: response.headers.get('set-cookie'),
      body: await response.json(),
    };
  }
  return { url, provider, sign, ask };
}

test('the refresh token reaches the browser only as a cookie, and comes back from it unchanged', async () => {
  const { provider, ask } = await open();
  const { body, cookie } = await ask(code);
  expect(body).toEqual({ access_token: provider.tokens.access_token });
  expect(cookie).toBe('synod_refresh=a%20b%3Bc; Path=/auth; HttpOnly; SameSite=Strict; Secure');
  await ask({}, `theme=dark; ${cookie.split(';')[0]}`);
  expect(provider.grants).toEqual([
    {
      ...code,
      grant_type: 'authorization_code',
      client_id: 'console',
      redirect_uri: 'https://synod.example.com/signed-in',
    },
    { grant_type: 'refresh_token', client_id: 'console', refresh_token: 'a b;c' },
  ]);
});

test("a provider's refusal ends the sign-in, and its outage does not", async () => {
  const { provider, ask } = await open();
  await ask(code);
  Object.assign(provider, { status: 503, tokens: { error: 'server_error' } });
  expect(await ask({}, 'synod_refresh=r')).toMatchObject({ status: 503, cookie: null });
  Object.assign(provider, { status: 400, tokens: { error: 'invalid_grant' } });
  expect(await ask({}, 'synod_refresh=r')).toMatchObject({ status: 401 });
});

test('a token that the gateway would not accept is not handed out, and leaves no cookie', async () => {
  const { provider, sign, ask } = await open();
  provider.tokens.access_token = await sign(key, { aud: 'another' });
  expect(await ask(code)).toMatchObject({ status: 401, cookie: expect.stringContaining('=; Max-Age=0') });
});

test('a request that is neither a code nor a renewal does not reach the provider', async () => {
  const { provider, ask } = await open();
  const statuses = [];
  for (const body of [
    {},
    { code: 'c' },
    { ...code, grant_type: 'password' },
    { ...code, code: 'c'.repeat(9000) },
  ]) {
    statuses.push((await ask(body)).status);
  }
  expect([statuses, provider.grants]).toEqual([[401, 400, 400, 400], []]);
});

test('without a client, the console is offered no provider', async () => {
  const { url, ask } = await open({});
  expect(await (await fetch(`${url}/auth/provider`)).json()).toEqual({ authorization_url: null });
  expect((await ask(code)).status).toBe(404);
  expect((await (await fetch(`${url}/auth/cli`)).json()).error.hint).toContain('SYNOD_OIDC_CLI_CLIENT_ID');
});

test.each([
  [['https://api.example.com', 'other'], { audience: 'https://api.example.com' }],
  [undefined, { audience: 'https://synod.example.com/mcp', resource: 'https://synod.example.com/mcp' }],
])('with the audiences %j, the console and the CLI ask for %j', async (audiences, target) => {
  const { url } = await open({ client: { id: 'console' }, cliClientId: 'cli', audiences });
  const get = async (path) => (await fetch(url + path)).json();
  const query = Object.fromEntries(new URL((await get('/auth/provider')).authorization_url).searchParams);
  for (const { audience, resource } of [query, await get('/auth/cli')])
    expect({ audience, resource }).toEqual(target);
});
