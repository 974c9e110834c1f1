import { expect, test } from 'vitest';
import { childEnvironment, cliFolderOf, knownSecrets } from './environment.ts';

const host = {
  variables: {
    PATH: '/bin',
    LC_ALL: 'C',
    SYNOD_TOKEN: 'the-runners-token',
    ANTHROPIC_API_KEY: 'anthropic-key',
    OPENAI_API_KEY: 'openai-key',
    DATABASE_URL: 'postgres://app:database-password@db/app',
    NODE_OPTIONS: '--inspect',
    TRACEPARENT: 'of-the-runner',
  },
  secrets: ['the-runners-token'],
};

test("a child gets the basics, its own vendor's variables, its env and its trace, and nothing else", () => {
  const plan = { vendor: 'anthropic', env: { LC_ALL: 'C.UTF-8', MINE: '1' }, traceparent: 'of-the-task' };
  expect(childEnvironment(host, plan)).toEqual({
    PATH: '/bin',
    LC_ALL: 'C.UTF-8',
    ANTHROPIC_API_KEY: 'anthropic-key',
    MINE: '1',
    TRACEPARENT: 'of-the-task',
  });
});

test("without a vendor there are no vendor's variables, and not even the config passes Synod's token on", () => {
  const env = { HEADER: 'Bearer the-runners-token' };
  expect(childEnvironment(host, { env })).toEqual({ PATH: '/bin', LC_ALL: 'C' });
});

test("secrets are known by their variable's name or their place in a URL", () => {
  const given = {
    MY_PASSWORD: 'configured',
    COLOUR: 'ultramarine',
    DB: 'postgres://me:in-a-url@db/shop',
    HTTP_PROXY: 'me:no-scheme@proxy:3128',
  };
  expect(knownSecrets(host, given)).toEqual(['the-runners-token', 'configured', 'in-a-url', 'no-scheme']);
});

test("of the runner's secrets, only Synod's tokens and those that a child was given are redacted", () => {
  expect(knownSecrets(host, childEnvironment(host, { vendor: 'openai' }))).toEqual([
    'the-runners-token',
    'openai-key',
  ]);
});

test("a variable that is set but empty leaves a CLI's folder in its usual place", () => {
  expect(cliFolderOf('openai', { HOME: '/home/ada', CODEX_HOME: '' })).toBe('/home/ada/.codex');
  expect(cliFolderOf('openai', { HOME: '/home/ada', CODEX_HOME: '/codex' })).toBe('/codex');
});
