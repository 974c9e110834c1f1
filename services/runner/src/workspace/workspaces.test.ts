import { readdirSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { LFS_ATTRIBUTES, User } from '../checkout/testing/user.ts';
import { Git, withoutCredentials } from './git.ts';
import { projectConfig } from './project.ts';
import { folderWith, git, read, repositoryWith } from './testing/folders.ts';
import { Workspaces } from './workspaces.ts';

function given(projects = {}) {
  const root = folderWith({ 'shop/src/a': '', 'allowed/x/a': '', 'allowed-not/a': '' });
  symlinkSync(join(root, 'allowed-not'), join(root, 'shop/out'));
  symlinkSync(join(root, 'allowed'), join(root, 'alias'));
  const options = { git, allowed: [join(root, 'alias')], stateFolder: join(root, 'state') };
  const shop = { workspace: join(root, 'shop') };
  return { root, workspaces: new Workspaces({ ...options, projects: { shop, ...projects } }) };
}

test('a workspace in a project or an allowed folder resolves to its real path', async () => {
  const { root, workspaces } = given();
  expect(await workspaces.resolve({ project: 'shop' })).toBe(join(root, 'shop'));
  expect(await workspaces.resolve({ project: 'shop', workspace: 'src' })).toBe(join(root, 'shop/src'));
  expect(await workspaces.resolve({ workspace: join(root, 'shop/src') })).toBe(join(root, 'shop/src'));
  expect(await workspaces.resolve({ workspace: join(root, 'alias/x') })).toBe(join(root, 'allowed/x'));
});

test("a project's teams keep others out of its folder, by whatever name or link they ask", async () => {
  const vault = folderWith({ 'src/a': '' });
  const { root, workspaces } = given({ vault: { workspace: vault, teams: ['gold'] } });
  symlinkSync(vault, join(root, 'allowed/link'));
  for (const request of [
    { project: 'vault' },
    { workspace: join(vault, 'src') },
    { workspace: join(root, 'allowed/link') },
  ]) {
    expect(await workspaces.resolve({ ...request, team: 'gold' })).toContain(vault);
    for (const team of ['tin', null])
      await expect(workspaces.resolve({ ...request, team })).rejects.toMatchObject({
        code: 'workspace.not_allowed',
        hint: expect.not.stringContaining(vault),
      });
  }
});

test("a folder that holds another team's project is refused, and what lies beside that is not", async () => {
  const root = folderWith({ 'vault/a': '', 'open/a': '' });
  const { workspaces } = given({
    all: { workspace: root },
    vault: { workspace: join(root, 'vault'), teams: ['gold'] },
  });
  const resolve = (workspace) => workspaces.resolve({ project: 'all', workspace, team: 'tin' });
  expect(await resolve('open')).toBe(join(root, 'open'));
  for (const workspace of ['.', 'vault'])
    await expect(resolve(workspace)).rejects.toThrow('kept for other teams');
});

test.each([
  [{ project: 'shop', workspace: '../allowed' }, 'outside the project shop'],
  [{ project: 'shop', workspace: 'out' }, 'outside the project shop'],
  [{ project: 'shop', workspace: 'out/missing' }, 'outside the project shop'],
  [{ project: 'shop', workspace: 'missing' }, 'does not exist'],
  [{ project: 'shop', workspace: 'src/a' }, 'not a folder'],
  [{ project: 'shop', workspace: 'a\0b' }, 'does not exist'],
  [{ workspace: 'src' }, 'is relative'],
])('%j is refused, with the cause', async (request, cause) => {
  await expect(given().workspaces.resolve(request)).rejects.toMatchObject({
    code: 'workspace.not_allowed',
    message: expect.stringContaining(cause),
  });
});

test('a folder is refused with the fix until it is allowed', async () => {
  const { root, workspaces } = given();
  const workspace = join(root, 'allowed-not');
  await expect(workspaces.resolve({ workspace })).rejects.toMatchObject({
    hint: expect.stringMatching(/shop.*allowed_workspaces/),
  });
  await workspaces.allow(workspace);
  expect(await workspaces.resolve({ workspace })).toBe(workspace);
});

test.each(['/', homedir()])('%s is too wide to be allowed on request', async (folder) => {
  await expect(given().workspaces.allow(folder)).rejects.toMatchObject({ code: 'workspace.not_allowed' });
});

test('an unknown project is refused, naming the known ones', async () => {
  await expect(given().workspaces.resolve({ project: 'constructor' })).rejects.toMatchObject({
    code: 'not_found',
    hint: expect.stringContaining('shop'),
  });
});

test('a repository is cloned once, when it is first needed', async () => {
  const { root, workspaces } = given({ docs: { repo: repositoryWith({ a: '1' }) } });
  const [one, other] = await Promise.all([1, 2].map(() => workspaces.resolve({ project: 'docs' })));
  expect([other, read(one, 'a')]).toEqual([one, '1']);
  expect(readdirSync(join(root, 'state/clones'))).toHaveLength(1);
});

test('a clone that fails says why, and leaves nothing', async () => {
  const { root, workspaces } = given({ docs: { repo: join(folderWith(), 'missing') } });
  await expect(workspaces.resolve({ project: 'docs' })).rejects.toThrow(
    /could not be cloned.*does not exist/,
  );
  expect(readdirSync(join(root, 'state/clones'))).toEqual([]);
});

test("a repository's address is shown without its credentials", () => {
  expect(withoutCredentials('https://me:p@ss@example.com/a@b')).toBe('https://example.com/a@b');
  expect(withoutCredentials("to 'https://example.com/a?private_token=1/': no")).toBe(
    "to 'https://example.com/a': no",
  );
});

test.each([{}, { workspace: '/a', repo: 'b' }])('the project %j is told to name one source', (entry) => {
  expect(projectConfig.safeParse(entry).error.message).toContain('either `workspace`');
});

test("a task's clone has its submodules and its LFS files", async () => {
  const user = new User();
  const [repo, lib] = [1, 2].map(() =>
    user.repository({ '.gitattributes': LFS_ATTRIBUTES, 'a.bin': 'content' }),
  );
  user.addSubmodule(repo, lib, 'lib');
  const git = new Git({ PATH: user.environment.PATH, GIT_CONFIG_NOSYSTEM: '1' });
  const workspaces = new Workspaces({
    git,
    projects: { docs: { repo } },
    allowed: [],
    stateFolder: folderWith(),
  });
  const folder = await workspaces.resolve({ project: 'docs' });
  expect([read(folder, 'a.bin'), read(folder, 'lib/a.bin')]).toEqual(['content', 'content']);
});
