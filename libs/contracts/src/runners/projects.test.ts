import { expect, test } from 'vitest';
import { isBranchName } from '../pushes.ts';
import { covers } from '../remit.ts';
import { entryFor, meets } from './projects.ts';

const names = ['*', 'acme/*', 'acme/pay-*', 'acme/vault', 'local'];

test.each([
  ['acme/shop', 'acme/*'],
  ['acme/group/shop', 'acme/*'],
  ['acme/-x', 'acme/*'],
  ['acme/.github', 'acme/*'],
  ['acme/pay-eu', 'acme/pay-*'],
  ['ACME/Vault', 'acme/vault'],
  ['other/shop', '*'],
  ['local', 'local'],
])('%s is governed by %s', (project, entry) => {
  expect(entryFor(names, project)).toBe(entry);
  expect(entryFor(names.toReversed(), project)).toBe(entry);
});

test.each([
  'acme/../x',
  'acme/',
  'acme//x',
  'acme/*',
  '-acme/x',
  'acme/-/x',
  'acme/vault.git',
  'acme/a b',
  'acme/%2e',
  'acme/x\n',
  'shop',
])('%j matches nothing', (project) => {
  expect(entryFor(names, project)).toBeUndefined();
  expect(
    meets(
      names.map((name) => `project:${name}`),
      `project:${project}`,
    ),
  ).toBe(false);
});

test('a wider pattern lends a narrower entry neither its commands nor its teams', () => {
  const offers = ['project:acme/*', 'commands:acme/*', 'project:acme/vault'];
  expect(['acme/shop', 'acme/Vault'].map((name) => meets(offers, `commands:${name}`))).toEqual([true, false]);
  const remit = { project_teams: { 'acme/*': ['web'], 'acme/vault': ['security'], 'acme/docs': null } };
  const served = (team) =>
    ['acme/shop', 'acme/VAULT', 'acme/docs'].filter((project) => covers(remit, { team, project }));
  expect(served('web')).toEqual(['acme/shop', 'acme/docs']);
  expect(served('security')).toEqual(['acme/VAULT', 'acme/docs']);
});

test("a branch's name is neither an option, a refspec nor a full ref", () => {
  expect(['synod/run_1', 'fix/größe+1', 'v1.2'].filter(isBranchName)).toHaveLength(3);
  const bad = [
    '',
    '-f',
    'a:main',
    'a b',
    'a..b',
    'a/',
    '.a',
    'a.lock',
    'a*',
    'HEAD',
    'refs/heads/main',
    'a\n',
  ];
  expect(bad.filter(isBranchName)).toEqual([]);
});
