import { Readable } from 'node:stream';
import { gzipSync } from 'node:zlib';
import { ManualClock } from '@synod/eventing/testing';
import { expect, onTestFinished, test } from 'vitest';
import { startReceiver } from '../testing/receiver.ts';
import { OutboundClient } from './client.ts';

function open(options = {}) {
  const clock = new ManualClock();
  const client = new OutboundClient(clock, { allow: ['127.0.0.1', 'localhost'], ...options });
  onTestFinished(() => client.stop());
  const send = (origin, path, rest = {}) =>
    client.send({
      base: new URL(`${origin}/api`),
      url: new URL(origin + path),
      method: 'GET',
      headers: {},
      timeoutMs: 30_000,
      maxBytes: 1000,
      ...rest,
    });
  return { clock, client, send };
}

const redirecting = (status, location) =>
  startReceiver((response, _request, number) =>
    number === 1 ? response.writeHead(status, { location }).end() : response.end('there'),
  );

test('a host that is allowed by name is called at the address that it resolves to', async () => {
  const { url } = await startReceiver();
  const { send } = open({ allow: ['localhost'] });
  expect(await send(url.replace('127.0.0.1', 'localhost'), '/api')).toMatchObject({ status: 200 });
});

test.each([
  ['GET', 302, ['GET', 'GET']],
  ['POST', 307, ['POST', 'POST']],
  ['POST', 303, ['POST', 'GET']],
  ['POST', 301, ['POST']],
])('a %s that gets a %i under its base makes the requests %j', async (method, status, methods) => {
  const { url, received } = await redirecting(status, '/api/new');
  await open().send(url, '/api/old', { method });
  expect(received.map((request) => request.method)).toEqual(methods);
});

test('a redirect to another server or out of the base is the answer, and so is one that never ends', async () => {
  const other = await startReceiver();
  for (const location of [`${other.url}/api`, '/admin', '/api/../admin', 'http://']) {
    const { url, received } = await redirecting(307, location);
    expect(await open().send(url, '/api')).toMatchObject({ status: 307 });
    expect(received).toHaveLength(1);
  }
  expect(other.received).toEqual([]);
  const circle = await startReceiver((response) => response.writeHead(302, { location: '/api' }).end());
  expect(await open().send(circle.url, '/api')).toMatchObject({ status: 302 });
  expect(circle.received).toHaveLength(6);
});

test('the time covers the last byte of an answer', async () => {
  const { clock, send } = open();
  const { url } = await startReceiver((response) => response.write('a start', () => clock.advance(30_000)));
  await expect(send(url, '/api')).rejects.toMatchObject({
    code: 'connection.failed',
    message: expect.stringContaining('within 30 s.'),
  });
});

test('an endless answer is cut off, and so is one that is small only while it is compressed', async () => {
  const endless = await startReceiver((response) =>
    new Readable({
      read() {
        this.push(Buffer.alloc(65_536));
      },
    }).pipe(response),
  );
  const packed = await startReceiver((response) =>
    response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync(Buffer.alloc(100_000))),
  );
  const { send } = open();
  for (const { url } of [endless, packed])
    await expect(send(url, '/api')).rejects.toMatchObject({ code: 'limit.exceeded' });
  expect(await send(endless.url, '/api', { maxBytes: 0 })).toMatchObject({ status: 200 });
});

test('a lost connection is told by its code, without the address', async () => {
  const { url } = await startReceiver((response) => response.destroy());
  await expect(open().send(url, '/api')).rejects.toMatchObject({
    code: 'connection.failed',
    message: 'The other system closed the connection (UND_ERR_SOCKET).',
  });
});

test('a call goes through the proxy that is named for it', async () => {
  const [target, proxy] = [await startReceiver(), await startReceiver()];
  const { send } = open({ proxyFor: () => ({ origin: proxy.url, authorization: 'Basic dummy' }) });
  await send(target.url, '/api/x');
  expect(proxy.received).toMatchObject([
    { url: `${target.url}/api/x`, headers: { 'proxy-authorization': 'Basic dummy' } },
  ]);
  expect(target.received).toEqual([]);
});

test('stopping gives up a call that hangs', async () => {
  const { clock, client, send } = open();
  const { url } = await startReceiver(() => {
    void client.stop();
    clock.advance(5000);
  });
  await expect(send(url, '/api')).rejects.toMatchObject({ code: 'unavailable' });
});
