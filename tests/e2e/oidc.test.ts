import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { revokeToken, whoami } from '@synod/contracts';
import { decodeJwt, decodeProtectedHeader, generateKeyPair, SignJWT, UnsecuredJWT } from 'jose';
import { afterAll, beforeEach, expect, onTestFinished, test } from 'vitest';
import { connectStdioMcp, describeOnBothBackings, expectRefusal } from '../support/index.ts';
import { startIngress } from '../support/ingress.ts';
import { launch } from './steps/cli.ts';
import { browser, EDITOR, startProvider } from './steps/provider.ts';
import { run } from './steps/tasks.ts';

const ingress = await startIngress();
const provider = await startProvider(ingress.url);
afterAll(() => {
  ingress.close();
  provider.close();
});

/** Resolves to the query that the provider sends back. */
async function visit(authorizationUrl) {
  const open = browser(({ pathname }) => pathname === EDITOR.path);
  return (await open(new URL(authorizationUrl))).url.searchParams;
}

/** A person's own machine, on which `login` runs the device flow and answers the provider's page. */
function laptop() {
  const HOME = mkdtempSync(join(tmpdir(), 'synod-home-'));
  onTestFinished(() => rmSync(HOME, { recursive: true }));
  const variables = { HOME, SYNOD_URL: ingress.url };
  const synod = (...args) => launch(args, variables).ended;
  async function login(answer = { confirm: 'yes' }) {
    const { prints, ended, child } = launch(['login', `${ingress.url}/mcp/`], { HOME });
    let shown = '';
    child.stderr.on('data', (chunk) => (shown += chunk));
    await prints('the code');
    const [url, open] = [new URL(/Open (\S+)/.exec(shown)[1]), browser()];
    const xsrf = /name="xsrf" value="(\w+)"/.exec((await open(url)).text)[1];
    const { text } = await open(new URL(url.pathname, url), {
      xsrf,
      user_code: /the code (\S+)\./.exec(shown)[1],
      ...answer,
    });
    if (answer.confirm) expect(text).toBe('Done');
    return ended;
  }
  const file = () => join(HOME, '.synod', readdirSync(join(HOME, '.synod'))[0]);
  const kept = () => JSON.parse(readFileSync(file(), 'utf8'));
  return { variables, synod, login, file, kept };
}

/** What an editor keeps while it signs its user in. */
function editorsMemory() {
  const kept = {};
  return {
    kept,
    redirectUrl: provider.issuer + EDITOR.path,
    clientMetadata: { redirect_uris: [provider.issuer + EDITOR.path] },
    clientInformation: () => ({ client_id: EDITOR.id }),
    tokens: () => kept.tokens,
    codeVerifier: () => kept.verifier,
    discoveryState: () => kept.discovery,
    saveTokens: (tokens) => Object.assign(kept, { tokens }),
    saveCodeVerifier: (verifier) => Object.assign(kept, { verifier }),
    saveDiscoveryState: (discovery) => Object.assign(kept, { discovery }),
    redirectToAuthorization: (url) => Object.assign(kept, { url }),
  };
}

describeOnBothBackings(
  'single sign-on',
  (synod) => {
    const whoIs = (token) => synod.withToken(token).call(whoami, {});
    beforeEach(() => {
      ingress.route(synod.urls);
      Object.assign(provider.state, { tokenLifeSec: 3600, refreshes: 0 });
    });

    test('an MCP client that knows only the URL finds the provider, and calls as the person, without their power to approve', async () => {
      const authProvider = editorsMemory();
      const transport = () =>
        new StreamableHTTPClientTransport(new URL(`${ingress.url}/mcp`), { authProvider });
      const client = () => new Client({ name: 'editor', version: '1' });
      const first = transport();
      await expect(client().connect(first)).rejects.toThrow(/Unauthorized/);
      await first.finishAuth(await visit(authProvider.kept.url));

      const signedIn = client();
      await signedIn.connect(transport());
      onTestFinished(() => signedIn.close());
      expect((await signedIn.callTool({ name: 'auth_whoami' })).structuredContent).toEqual({
        org: 'acme',
        principal: 'ada@example.com',
        roles: ['operator'],
        groups: ['sre'],
        notice: expect.stringContaining('role approver'),
      });
      const overRest = synod.withToken(authProvider.kept.tokens.access_token);
      const refusal = await expectRefusal(overRest.call('approval.decide', {}), 'auth.forbidden');
      expect(refusal.hint).toContain('synod login');
      // An ID token is made out to the client, and so is no pass for Synod.
      expect(
        (await expectRefusal(whoIs(authProvider.kept.tokens.id_token), 'auth.required')).message,
      ).toContain('audience');
    });

    test('synod login gives a person all their roles, renews once for many commands, and synod logout ends it', async () => {
      const { variables, synod: cli, login, file, kept } = laptop();
      expect(await login()).toMatchObject({
        code: 0,
        stdout: expect.stringContaining('as ada@example.com, with the roles operator, approver.'),
      });
      expect(statSync(file()).mode & 0o777).toBe(0o600);

      const first = kept();
      writeFileSync(file(), JSON.stringify({ ...first, access_token: 'expired', renew_at_ms: 0 }));
      for (const { stdout } of await Promise.all([1, 2, 3].map(() => cli('call', 'auth.whoami', '--json'))))
        expect(JSON.parse(stdout).roles).toEqual(['operator', 'approver']);
      expect(provider.state.refreshes).toBe(1);
      expect(kept().refresh_token).not.toBe(first.refresh_token);

      for (const data of [[], ['--data', `${variables.HOME}/other`]])
        expect((await cli('doctor', ...data)).stdout).toContain(`answers at ${ingress.url}`);

      const editor = await connectStdioMcp('1.x', { cwd: variables.HOME, variables });
      onTestFinished(() => editor.sdk.close());
      expect((await editor.call('auth_whoami')).roles).toEqual(['operator']);

      const [path, last] = [file(), kept()];
      expect(JSON.parse((await cli('logout', '--json')).stdout)).toEqual({ signed_out: true, revoked: true });
      await expectRefusal(editor.call('auth_whoami'), 'auth.required');
      writeFileSync(path, JSON.stringify({ ...last, renew_at_ms: 0 }));
      expect(await cli('runs', 'list')).toMatchObject({
        code: 4,
        stderr: expect.stringMatching(/invalid_grant.*Run synod login/s),
      });
    });

    test.runIf(synod.backing === 'embedded')(
      'a sign-in that the person turns down keeps nothing',
      async () => {
        const { synod: cli, login } = laptop();
        expect(await login({ abort: 'yes' })).toMatchObject({
          code: 4,
          stderr: expect.stringContaining('access_denied'),
        });
        expect(await cli('runs', 'list')).toMatchObject({
          code: 4,
          stderr: expect.stringContaining('Run synod login'),
        });
      },
    );

    test("a sign-in sends the audience that Auth0 needs, and Entra's overage of groups is named", async () => {
      provider.state.person = 'eve';
      onTestFinished(() => void Object.assign(provider.state, { person: 'ada' }));
      const { code, stderr } = await laptop().login();
      expect(provider.state.audience).toBe(`${ingress.url}/mcp`);
      expect({ code, stderr }).toEqual({ code: 4, stderr: expect.stringContaining('group overage') });
    });

    test('expired, wrong-audience, unsigned, wrongly signed and revoked tokens are refused, with a challenge', async () => {
      const good = await provider.machineToken();
      const [claims, header] = [decodeJwt(good), decodeProtectedHeader(good)];
      const signed = (alg, key) => new SignJWT(claims).setProtectedHeader({ ...header, alg }).sign(key);
      const elsewhere = await provider.machineToken(`${ingress.url}/another`);
      provider.state.tokenLifeSec = 1;
      const expiring = await provider.machineToken();
      const { token, token_id } = await synod.admin.call('admin.create_token', {
        name: 'x',
        roles: ['viewer'],
      });
      await Promise.all([whoIs(good), whoIs(token)]);
      await synod.admin.call(revokeToken, { token_id });

      for (const [bad, words] of [
        [elsewhere, 'audience'],
        [new UnsecuredJWT(claims).encode(), 'not signed'],
        [await signed('RS256', (await generateKeyPair('RS256')).privateKey), 'not signed'],
        [await signed('HS256', Buffer.alloc(32)), 'not signed'],
        [token, 'revoked'],
        [expiring, 'expired'],
      ]) {
        for (const [path, resource] of [
          ['/mcp', '/mcp'],
          ['/v1/auth.whoami', ''],
        ]) {
          const answer = async () => {
            const response = await fetch(ingress.url + path, {
              method: 'POST',
              headers: { authorization: `Bearer ${bad}` },
            });
            return [
              response.status,
              (await response.json()).error?.message,
              response.headers.get('www-authenticate'),
            ];
          };
          const metadata = `resource_metadata="${ingress.url}/.well-known/oauth-protected-resource${resource}"`;
          await expect
            .poll(answer)
            .toEqual([401, expect.stringContaining(words), expect.stringContaining(metadata)]);
        }
      }
    });

    test('a runner goes on with the next token in its file, although a new key signed it', async () => {
      const dir = mkdtempSync(join(tmpdir(), 'synod-token-'));
      onTestFinished(() => rmSync(dir, { recursive: true }));
      const file = join(dir, 'token');
      const { token, token_id } = await synod.admin.call('admin.create_token', {
        org: 'acme',
        name: 'fleet@example.com',
        roles: ['runner'],
      });
      writeFileSync(file, token);
      // A sandbox would hide the file, and the test would not show that the new token is masked.
      await synod.runner({
        config: { sandbox: 'off' },
        variables: { SYNOD_TOKEN: '', SYNOD_TOKEN_FILE: file },
      });

      await Promise.all(synod.urls.map(async () => whoIs(await provider.machineToken())));
      await provider.rotateKeys();
      const next = await provider.machineToken();
      expect(decodeProtectedHeader(next).kid).not.toBe('key-0');
      writeFileSync(file, `${next}\n`);
      await synod.admin.call(revokeToken, { token_id });

      const delegate = await synod.client({ org: 'acme', roles: ['delegate'] });
      const prompt = `console.log('It holds', fs.readFileSync(${JSON.stringify(file)}, 'utf8'))`;
      expect(await run(delegate, { prompt, project: 'shop' })).toMatchObject({
        status: 'COMPLETED',
        summary: 'It holds [redacted]',
      });
    });
  },
  { settings: provider.settings },
);
