import { expect, test } from 'vitest';
import { isUnder, refusedKind } from './addresses.ts';

// These are pure functions: nothing here opens a connection or resolves a name.

test.each([
  ['127.0.0.1', 'loopback'],
  ['127.9.9.9', 'loopback'],
  ['::1', 'loopback'],
  ['::ffff:127.0.0.1', 'loopback'],
  ['10.1.2.3', 'private'],
  ['172.31.255.255', 'private'],
  ['192.168.0.1', 'private'],
  ['100.64.0.1', 'private'],
  ['fd12::1', 'private'],
  ['64:ff9b::a01:203', 'private'],
  ['169.254.1.1', 'link-local'],
  ['::ffff:a9fe:101', 'link-local'],
  ['fe80::1%eth0', 'link-local'],
  ['0.0.0.0', 'reserved'],
  ['::', 'reserved'],
  ['::7f00:1', 'reserved'],
  ['2002:7f00:1::', 'reserved'],
  ['224.0.0.1', 'reserved'],
  ['172.32.0.1', undefined],
  ['64:ff9b::ac20:1', undefined],
  ['2a00::1', undefined],
])('%s is refused as %s', (address, kind) => {
  expect(refusedKind('tracker.example', [address], [])).toBe(kind);
});

test('one refused address among public ones refuses the host', () => {
  expect(refusedKind('tracker.example', ['172.32.0.1', '10.0.0.1'], [])).toBe('private');
});

test.each([
  ['10.1.0.0/16', true],
  ['10.2.0.0/16', false],
  ['10.1.2.3', true],
  ['fd00::/8', false],
  ['git.corp.example', true],
  ['*.corp.example', true],
  ['corp.example', false],
  ['it.corp.example', false],
])('the entry %s allows git.corp.example at 10.1.2.3: %s', (entry, isAllowed) => {
  for (const address of ['10.1.2.3', '::ffff:10.1.2.3'])
    expect(refusedKind('Git.corp.example.', [address], [entry]) === undefined).toBe(isAllowed);
});

test.each([
  ['https://a.example/api', true],
  ['https://a.example/api/x?next=../..', true],
  ['https://a.example/api/group%2Fproject/a..b', true],
  ['https://a.example/api-admin', false],
  ['https://a.example/api/../admin', false],
  ['https://a.example/api/%2e%2e/admin', false],
  ['https://a.example/api/..%2Fadmin', false],
  ['https://a.example/api/%252e%252e%255cadmin', false],
  ['https://a.example/api/..;/admin', false],
  ['http://a.example/api', false],
  ['https://a.example:8443/api', false],
  ['https://a.example.b.example/api', false],
  ['https://me@a.example/api', false],
])('%s is under https://a.example/api: %s', (url, expected) => {
  for (const base of ['https://a.example/api', 'https://a.example/api/'])
    expect(isUnder(new URL(base), new URL(url))).toBe(expected);
});
