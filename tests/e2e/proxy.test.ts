import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer as createHttpsServer } from 'node:https';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { createServer as createTlsServer } from 'node:tls';
import { SynodClient } from '@synod/client';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import { afterAll, beforeEach, expect, onTestFinished, test } from 'vitest';
import { Authority } from '../servers/certificates.ts';
import { freePort } from '../servers/local-server.ts';
import {
  connectStdioMcp,
  describeOnBothBackings,
  pathWithoutAgents,
  runCli,
  ServerProcess,
} from '../support/index.ts';
import { startIngress } from '../support/ingress.ts';
import { startProxy } from '../support/proxy.ts';
import { cliOf } from './steps/cli.ts';
import { chain, startRun, task } from './steps/runs.ts';
import { run } from './steps/tasks.ts';

const HOME = mkdtempSync(join(tmpdir(), 'synod-proxy-'));
const PATH = pathWithoutAgents(HOME);
const authority = new Authority(HOME);
const { certFile, keyFile } = authority.issue('gateway', 'DNS:synod.test,DNS:login.test');
const tls = { cert: readFileSync(certFile), key: readFileSync(keyFile) };

const ingress = await startIngress();
const plainPort = Number(new URL(ingress.url).port);
const secure = createTlsServer(tls, (socket) =>
  pipeline(socket, connect(plainPort, '127.0.0.1'), socket, () => {}),
);
await once(secure.listen(0, '127.0.0.1'), 'listening');
const ports = { 'synod.test:7420': plainPort, 'synod.test:443': secure.address().port };
const proxy = await startProxy('ada:hunter@2', ports);
const PROXY = `ada:hunter%402@${proxy.host}`;

const PLAIN = { SYNOD_URL: 'http://synod.test:7420', http_proxy: PROXY };
const TUNNEL = { HTTPS_PROXY: `http://${PROXY}`, NODE_EXTRA_CA_CERTS: authority.caFile };

beforeEach(() => void proxy.seen.splice(0));
afterAll(() => {
  for (const server of [proxy, secure, ingress]) server.close();
  rmSync(HOME, { recursive: true });
});

describeOnBothBackings('behind a proxy', (synod) => {
  const cli = cliOf(synod);
  beforeEach(() => ingress.route(synod.urls, { host: 'localhost' }));

  test('a command and its feed are forwarded to a plain gateway', async () => {
    const { key } = await synod.publish(chain({ greet: { type: 'transform', config: { expression: '1' } } }));
    await cli.ok(['runs', 'start', key, '--watch'], { variables: PLAIN });
    expect(proxy.seen).toContainEqual(
      expect.stringMatching(/^GET http:\/\/synod.test:7420\/v1\/runs\/.*\/events$/),
    );
  });

  test('synod mcp tunnels to a gateway with TLS, also for a long wait', async () => {
    const worker = await synod.client('worker');
    const variables = { ...TUNNEL, SYNOD_URL: 'https://synod.test', SYNOD_TOKEN: worker.token };
    const editor = await connectStdioMcp('2.x', { cwd: HOME, variables });
    onTestFinished(() => editor.sdk.close());
    await startRun(synod, chain({ draft: task }));
    expect(await editor.call('work_claim', { agent_id: 'a', wait_ms: 3_600_000 })).toHaveProperty(
      'lease_token',
    );
    expect(new Set(proxy.seen)).toEqual(new Set(['CONNECT synod.test:443']));
  });

  test('a runner takes a task and uploads its output', async () => {
    const runner = await synod.runner({ variables: PLAIN });
    const prompt = "fs.writeFileSync('new.txt', 'x'); console.log('done')";
    expect(
      await run(synod.admin, { prompt, workspace: runner.workspace(), mode: 'workspace-write' }),
    ).toMatchObject({
      summary: 'done',
    });
    expect(proxy.seen).toContainEqual(expect.stringContaining('POST http://synod.test:7420/v1/artifacts?'));
    await runner.process.stop('SIGKILL');
  });

  test("loopback is reached directly, and the gateway's refusals pass through unchanged", async () => {
    const call = ['call', 'auth.whoami'];
    await cli.ok(call, { variables: { HTTP_PROXY: PROXY } });
    expect(proxy.seen.filter((line) => line.includes('whoami'))).toEqual([]);
    expect(await cli.run(call, { token: 'unknown', variables: PLAIN })).toMatchObject({ code: 4 });
  });
});

const wrongPassword = `ada:hunter3@${proxy.host}`;
const down = `127.0.0.1:${await freePort()}`;

test.each([
  ['refuses the password', 'http://synod.test:7420', wrongPassword, '407', proxy.host],
  ['refuses the host', 'http://other.test', PROXY, '403', proxy.host],
  ['refuses the tunnel', 'https://synod.test:8443', PROXY, '403', proxy.host],
  ['is down', 'https://synod.test', `ada:hunter2@${down}`, 'ECONNREFUSED', down],
])('a proxy that %s is named, and its password is not', async (_, SYNOD_URL, given, reason, host) => {
  const variables = { SYNOD_URL, SYNOD_TOKEN: 't', HTTP_PROXY: given, HTTPS_PROXY: given };
  const { code, stderr } = await runCli(['runs', 'list'], variables);
  expect(stderr).toMatch(new RegExp(`${reason}.*through the proxy http://${host}`));
  expect(stderr).not.toContain('hunter');
  expect(code).toBe(5);
});

test('the doctor says which proxy is used, and what it answered', async () => {
  const variables = { ...PLAIN, http_proxy: wrongPassword, SYNOD_TOKEN: 't', HOME, PATH };
  const { stdout } = await runCli(['doctor'], variables);
  expect(stdout).toContain(`Calls to http://synod.test:7420 go through the proxy http://${proxy.host}.`);
  expect(stdout).toMatch(/^problem +server .*407.*\n.*NO_PROXY/m);
  expect(stdout).not.toContain('hunter');
});

test('a gateway reaches its identity provider through the proxy', async () => {
  const issuer = 'https://login.test';
  const { publicKey, privateKey } = await generateKeyPair('ES256');
  const published = { issuer, jwks_uri: `${issuer}/keys`, keys: [await exportJWK(publicKey)] };
  const provider = createHttpsServer(tls, (_, response) => response.end(JSON.stringify(published)));
  await once(provider.listen(0, '127.0.0.1'), 'listening');
  ports['login.test:443'] = provider.address().port;
  const SYNOD_PUBLIC_URL = 'https://synod.test';
  const server = new ServerProcess({
    args: ['dev'],
    variables: {
      HOME,
      PATH,
      ...TUNNEL,
      SYNOD_OIDC_ISSUER: issuer,
      SYNOD_OIDC_ROLES_CLAIM: 'roles',
      SYNOD_PUBLIC_URL,
    },
    logFile: join(HOME, 'dev.log'),
  });
  onTestFinished(async () => {
    await server.stop('SIGKILL');
    provider.close().closeAllConnections();
  });
  await server.start();
  const token = await new SignJWT({ iss: issuer, aud: SYNOD_PUBLIC_URL, sub: 'ada', roles: ['viewer'] })
    .setProtectedHeader({ alg: 'ES256' })
    .setIssuedAt()
    .setExpirationTime('1h')
    .sign(privateKey);
  expect(await new SynodClient({ url: server.url, token }).call('auth.whoami')).toMatchObject({
    principal: 'ada',
  });
});
