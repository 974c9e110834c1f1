import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { limits } from '@synod/contracts';
import { expect, onTestFinished, test } from 'vitest';
import { ADMIN_TOKEN, openGateway, openRig } from './testing/rig.ts';

const SCRIPT = 'let a;\n'.repeat(1000);
const authorization = `Bearer ${ADMIN_TOKEN}`;

/** The console lies in a hidden folder, as it does when Node came from a version manager. */
async function open() {
  const dir = mkdtempSync(join(tmpdir(), '.synod-console-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  mkdirSync(join(dir, 'dist/assets'), { recursive: true });
  const files = {
    outside: 'no',
    'dist/.hidden': 'no',
    'dist/index.html': 'page',
    'dist/assets/a.js': SCRIPT,
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(dir, name), text);
  const gateway = await openGateway((await openRig()).env, { consoleDir: join(dir, 'dist') });
  return { ...gateway, get: (path, headers) => fetch(gateway.url + path, { headers }) };
}

test('an asset is compressed and kept for good, and a page is asked for anew', async () => {
  const { get } = await open();
  const asset = await get('/assets/a.js', { 'accept-encoding': 'gzip' });
  expect(await asset.text()).toBe(SCRIPT);
  expect(Object.fromEntries(asset.headers)).toMatchObject({
    'content-encoding': 'gzip',
    'cache-control': 'public, max-age=31536000, immutable',
  });
  for (const page of [await get('/'), await get('/harnesses/a.b', { accept: 'text/html' })]) {
    expect(await page.text()).toBe('page');
    expect(Object.fromEntries(page.headers)).toMatchObject({
      'cache-control': 'no-cache',
      'content-security-policy': expect.stringMatching(/^default-src 'none'.*frame-ancestors 'none'/),
      'x-content-type-options': 'nosniff',
    });
  }
});

test.each([
  '/..%2foutside',
  '/.hidden',
  '/assets',
  '/%',
  '/%00',
  '/v1/runs/%/events',
  '/MCP',
  '/auth/provider/',
])('%s is refused as JSON', async (path) => {
  const response = await (await open()).get(path);
  expect([response.status, (await response.json()).error.code]).toEqual([404, 'not_found']);
});

test("a file's failed precondition is no bug of the gateway", async () => {
  const response = await (await open()).get('/assets/a.js', { 'if-match': '"other"' });
  expect([response.headers.get('cache-control'), (await response.json()).error.code]).toEqual([
    null,
    'state.conflict',
  ]);
});

test('HEAD does not open a feed', async () => {
  const { url } = await open();
  const { status, headers } = await fetch(`${url}/v1/runs/r/events`, {
    method: 'HEAD',
    headers: { authorization },
  });
  expect([status, headers.get('allow')]).toEqual([405, 'GET']);
});

test.each(['/mcp', '/v1/auth.whoami'])('%s refuses a body that never ends', async (path) => {
  const { url } = await open();
  for (const [headers, bytes, code] of [
    [{}, 1, 'auth.required'],
    [{ authorization }, limits.request_bytes.max + 1, 'limit.exceeded'],
  ]) {
    const call = request(url + path, { method: 'POST', headers });
    call.write(Buffer.alloc(bytes, ' '));
    const [response] = await once(call, 'response');
    expect((await json(response)).error.code).toBe(code);
    call.destroy();
  }
});

test('Express finds a request and its response with the prototypes that it would give them', async () => {
  const { server, get } = await open();
  const made = [];
  server.prependListener('request', (...messages) => made.push(...messages.map(Object.getPrototypeOf)));
  const [[{ app }]] = await Promise.all([once(server, 'request'), get('/')]);
  expect([made[0] === app.request, made[1] === app.response]).toEqual([true, true]);
});

test('a call in the wrong form is told what is wrong with it', async () => {
  const { url } = await open();
  const answerTo = async (method, path) => {
    const response = await fetch(url + path, { method, headers: { authorization } });
    return `${response.status} ${(await response.json()).error?.message}`;
  };
  expect(await answerTo('POST', '/v1/council.list_runs?status=failed')).toMatch(/^400 .*"status".*JSON body/);
  expect(await answerTo('POST', '/v1/auth.whoami?unrelated=1')).toMatch(/^200/);
  expect(await answerTo('GET', '/v1/runs')).toMatch(/^404/);
  expect(await answerTo('GET', '/v1/auth.whoami')).toMatch(/^405/);
  expect(await answerTo('POST', '/v1/auth.whoami/')).toMatch(/^404 .*ends in a slash/);
});
