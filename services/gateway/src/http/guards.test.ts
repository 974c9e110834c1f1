import { once } from 'node:events';
import { request } from 'node:http';
import { expect, test } from 'vitest';
import { ADMIN_TOKEN, openGateway, openRig } from '../testing/rig.ts';

const sites = {
  publicUrl: 'https://synod.example.com',
  allowedHosts: ['gateway'],
  allowedOrigins: ['https://tools.example.com'],
};

/** The names stand only in headers: every request goes to the test's own gateway. */
async function open(sites) {
  const { url } = await openGateway((await openRig()).env, { sites });
  return async (headers, method = 'POST') => {
    const call = request(`${url}/v1/auth.whoami`, {
      method,
      headers: { ...(method === 'POST' && { authorization: `Bearer ${ADMIN_TOKEN}` }), ...headers },
    });
    return (await once(call.end(), 'response'))[0].resume();
  };
}

test.each([
  ['localhost:7420', 200],
  ['[::1]:7420', 200],
  ['192.0.2.1', 200],
  ['SYNOD.example.com', 200],
  ['gateway:7420', 200],
  ['other.example.com', 403],
  ['localhost.example.com', 403],
  ['127.0.0.1.example.com', 403],
  ['other.example.com@localhost', 403],
])('the host %s gets %i, also the second time', async (host, status) => {
  const send = await open(sites);
  expect([(await send({ host })).statusCode, (await send({ host })).statusCode]).toEqual([status, status]);
});

test.each([
  ['gateway:7420', 'http://gateway:7420', 200],
  ['gateway:7420', 'https://synod.example.com', 200],
  ['127.0.0.1:7420', 'http://localhost:5173', 200],
  ['synod.example.com', 'http://localhost:5173', 403],
  ['synod.example.com', 'https://synod.example.com:8443', 403],
  ['localhost:7420', 'http://localhost.example.com', 403],
  ['localhost:7420', 'null', 403],
])('at %s, a page from %s gets %i', async (host, origin, status) => {
  const { statusCode, headers } = await (await open(sites))({ host, origin });
  expect([statusCode, headers['access-control-allow-origin']]).toEqual([status, undefined]);
});

test('without a list of hosts any name is answered, and a foreign page is still refused', async () => {
  const send = await open({});
  expect((await send({ host: 'any.example.com' })).statusCode).toBe(200);
  expect((await send({ host: 'any.example.com', origin: 'https://other.example.com' })).statusCode).toBe(403);
});

test('a listed origin passes its preflight without a token, and may read answers', async () => {
  const send = await open(sites);
  const origin = 'https://tools.example.com';
  expect(await send({ origin, 'access-control-request-headers': 'authorization' }, 'OPTIONS')).toMatchObject({
    statusCode: 204,
    headers: { 'access-control-allow-origin': origin, 'access-control-allow-headers': 'authorization' },
  });
  expect(await send({ origin })).toMatchObject({
    statusCode: 200,
    headers: { 'access-control-allow-origin': origin },
  });
});
