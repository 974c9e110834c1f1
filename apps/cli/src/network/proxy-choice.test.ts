import { expect, test } from 'vitest';
import { proxyFor } from './proxy-choice.ts';

const chosen = (url, variables) => proxyFor(new URL(url), variables)?.origin;
const isProxied = (url, NO_PROXY) =>
  chosen(url, { HTTP_PROXY: 'p', HTTPS_PROXY: 'p', NO_PROXY }) !== undefined;

test("a URL's scheme picks the variable, and the lower-case one wins unless it is empty", () => {
  const variables = { http_proxy: 'a:1', HTTP_PROXY: 'b:2', https_proxy: '', HTTPS_PROXY: ' https://c:3/ ' };
  expect(chosen('http://synod.test', variables)).toBe('http://a:1');
  expect(chosen('https://synod.test', variables)).toBe('https://c:3');
  expect(chosen('https://synod.test', { HTTP_PROXY: 'b:2' })).toBeUndefined();
  expect(
    chosen('http://synod.test', { ...variables, no_proxy: 'synod.test', NO_PROXY: 'x' }),
  ).toBeUndefined();
});

test.each([
  'localhost',
  'LOCALHOST.',
  'a.localhost',
  '127.8.0.1',
  '[::1]',
  '[::ffff:127.0.0.1]',
  '0.0.0.0',
  '[::]',
])('%s is never proxied, even if the proxy is miswritten', (host) =>
  expect(chosen(`http://${host}:7420`, { HTTP_PROXY: 'socks4://p' })).toBeUndefined(),
);

test.each([
  ['corp.test', 'http://a.b.corp.test', 'http://notcorp.test'],
  ['.corp.test', 'http://corp.test', 'http://corp.test.example'],
  ['*.Corp.Test.', 'http://a.corp.test.', 'http://a.corpxtest'],
  ['"a.test, b.test;c.test d.test,"', 'http://d.test', 'http://e.test'],
  ['corp.test:443', 'https://corp.test', 'http://corp.test'],
  ['https://corp.test/', 'https://corp.test', 'https://other.test'],
  ['192.0.2.0/25', 'http://192.0.2.9:7420', 'http://192.0.2.200'],
  ['192.0.2.1', 'http://192.0.2.1', 'http://192.0.2.10'],
  ['192.0.*,2.*', 'http://192.0.2.1', 'http://198.51.2.1'],
  ['2001:db8::1', 'http://[2001:db8:0::1]', 'http://[2001:db8::2]'],
  ['[2001:db8::1]:8000', 'http://[2001:db8::1]:8000', 'http://[2001:db8::1]'],
  ['2001:db8::/64', 'http://[2001:db8::5]', 'http://192.0.2.1'],
  ['192.0.2.0/99,192.0.2.0/x,(,<local>,.,a.test', 'http://a.test', 'http://192.0.2.1'],
])('NO_PROXY=%s exempts %s, and not %s', (list, exempt, other) => {
  expect([isProxied(exempt, list), isProxied(other, list)]).toEqual([false, true]);
});

test('a star exempts everything, wherever it stands', () => {
  expect([isProxied('http://b.test', 'a.test,*'), isProxied('http://192.0.2.1', '*')]).toEqual([
    false,
    false,
  ]);
});

test.each([
  ['ada:s%2Fe@c%ret@proxy:3128', 'ada:s/e@c%ret'],
  ['http://key@proxy:3128', 'key:'],
])('the credentials in %s are kept apart from its name', (HTTP_PROXY, credentials) => {
  expect(proxyFor(new URL('http://synod.test'), { HTTP_PROXY })).toEqual({
    origin: 'http://proxy:3128',
    authorization: `Basic ${btoa(credentials)}`,
  });
});

test.each(['socks5://ada:1234@proxy', 'ada:1234/5@proxy', 'http://ada:1234#5@proxy', 'ada:1234@'])(
  '%s is refused by the name of its variable, and not repeated',
  (https_proxy) => {
    expect(() => chosen('https://synod.test', { https_proxy })).toThrow(/^https_proxy must be \D+$/);
  },
);
