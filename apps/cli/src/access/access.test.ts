import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { currentToken } from '@synod/client';
import { expect, onTestFinished, test } from 'vitest';
import { clientToken, readSettings } from '../settings.ts';
import { accessOptions } from './options.ts';

const optionsOf = (variables, host = '127.0.0.1') => accessOptions(readSettings(variables), host);

test.each([
  ['SYNOD_PUBLIC_URL', 'https://example.com/synod'],
  ['SYNOD_ALLOWED_HOSTS', 'a.example.com,b.example.com:443'],
  ['SYNOD_ALLOWED_ORIGINS', 'https://*.example.com'],
  ['SYNOD_RATE_LIMIT_WAITS', '-1'],
  ['SYNOD_OIDC_ISSUER', 'http://id.example.com'],
  ['SYNOD_OIDC_ISSUER', 'http://127.0.0.1.example.com'],
  ['SYNOD_OIDC_AGENT_ROLES', 'worker,root'],
  ['SYNOD_OIDC_SCOPES', 'openid "x'],
  ['SYNOD_OIDC_GROUP_ROLES', 'sre=operator'],
  ['SYNOD_OIDC_GROUP_ROLES', '{"sre": ["root"]}'],
  ['SYNOD_KUBERNETES_ACCOUNTS', '{"*/*": {"roles": ["runner"]}}'],
  ['SYNOD_KUBERNETES_ACCOUNTS', '{"ci/runner": {"roles": ["runner"], "organisation": "acme"}}'],
  ['SYNOD_KUBERNETES_URL', 'http://localhost:8001'],
])('%s cannot be %s', (name, value) => {
  expect(() => readSettings({ [name]: value })).toThrow(`${name} must`);
});

test('single sign-on that is half set up stops the start, naming what is missing', () => {
  const issuer = { SYNOD_OIDC_ISSUER: 'https://id.example.com/' };
  const reached = { ...issuer, SYNOD_PUBLIC_URL: 'https://Synod.example.com:443/' };
  expect(() => optionsOf({ SYNOD_OIDC_CLIENT_ID: 'console' })).toThrow('needs SYNOD_OIDC_ISSUER');
  expect(() => optionsOf(issuer)).toThrow('needs SYNOD_PUBLIC_URL');
  expect(() => optionsOf(reached)).toThrow('needs SYNOD_OIDC_GROUP_ROLES');
  expect(optionsOf({ ...reached, SYNOD_OIDC_ROLES_CLAIM: 'roles' }).oidc).toMatchObject({
    issuer: 'https://id.example.com/',
    publicUrl: 'https://synod.example.com',
  });
});

test('host names are checked on loopback, and elsewhere once they are listed', () => {
  const hostsOn = (host, variables = {}) => optionsOf(variables, host).sites.allowedHosts;
  expect(['127.0.0.1', '::1', '0.0.0.0'].map((host) => hostsOn(host))).toEqual([[], [], undefined]);
  expect(hostsOn('0.0.0.0', { SYNOD_ALLOWED_HOSTS: 'Gateway, gateway.synod' })).toEqual([
    'gateway',
    'gateway.synod',
  ]);
});

test('a token file is followed as it changes, and must be sound at the start', () => {
  const dir = mkdtempSync(join(tmpdir(), 'synod-token-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const file = join(dir, 'token');
  const open = (more = {}) => clientToken(readSettings({ SYNOD_TOKEN_FILE: file, ...more }));
  expect(open).toThrow('cannot be read (ENOENT)');
  writeFileSync(file, 'two\nlines');
  expect(open).toThrow('must hold one token');
  expect(() => open({ SYNOD_TOKEN: 'another' })).toThrow('not both');

  writeFileSync(file, 'first\n');
  const token = open();
  const seen = ['first', '', 'second'].map((content) => {
    writeFileSync(file, content);
    return currentToken(token);
  });
  expect(seen).toEqual(['first', 'first', 'second']);
});
