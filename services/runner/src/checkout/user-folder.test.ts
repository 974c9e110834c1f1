import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { describeTree, folderWith, read, write } from '../workspace/testing/folders.ts';
import { attempt, filesOf, pinned, User } from './testing/user.ts';

/** A folder with a stash, and with staged, unstaged, untracked and ignored work, also in its submodule. */
function given() {
  const user = new User();
  const workspace = user.repository({ a: '1\n', gone: '1\n', '.gitignore': '.env\n' });
  user.addSubmodule(workspace, user.repository({ a: '1\n' }), 'lib');
  write(workspace, { a: 'stashed\n' });
  user.git(workspace, 'stash');
  write(workspace, { a: 'staged\n', added: '1\n' });
  user.git(workspace, 'add', '.');
  rmSync(join(workspace, 'gone'));
  write(workspace, { a: 'edited\n', 'new.test': '1\n', '.env': 'KEY=1', 'lib/a': 'edited\n' });
  return { user, workspace, files: ['a', 'added', 'gone', 'lib/a', 'new.test'] };
}

test("a run starts from the folder as it is, on any runner, and the user's repository is only read", async () => {
  const { user, workspace, files } = given();
  const before = describeTree(workspace);
  const code = await pinned(await user.runner({ workspace, uncommitted: 'include' }));
  expect(code.uncommitted.files).toEqual(files);
  expect(describeTree(workspace)).toEqual(before);

  const { '.env': _ignored, ...expected } = filesOf(workspace);
  const { whole } = await attempt(await user.runner({ repo: workspace }), code, 'first', (folder) => {
    expect(filesOf(folder)).toEqual(expected);
    write(folder, { a: 'edited\nby the agent\n' });
  });
  expect(whole.changed_files).toEqual(['a']);
  user.git(workspace, 'apply', join(folderWith({ patch: whole.patch }), 'patch'));
  expect(read(workspace, 'a')).toBe('edited\nby the agent\n');
});

test('work that is left out is named, and a run with a ref does not look', async () => {
  const { user, workspace, files } = given();
  const runner = await user.runner({ workspace });
  const code = await pinned(runner);
  expect(code.uncommitted).toEqual({ files });
  expect(read((await runner.checkOut(code)).folder, 'a')).toBe('1\n');
  const including = await user.runner({ workspace, uncommitted: 'include' });
  expect((await including.pin('shop', 'HEAD')).uncommitted).toBeUndefined();
});

test("Synod's own data and config are not taken for the user's work", async () => {
  const user = new User();
  const workspace = user.repository({});
  write(workspace, { 'synod.yaml': 'key', 'data/admin-token': 'token', mine: '' });
  const ownPaths = ['synod.yaml', 'data'].map((name) => join(workspace, name));
  const options = { ownPaths, stateFolder: join(workspace, 'data/runner') };
  const runner = await user.runner({ workspace, uncommitted: 'include' }, options);
  await runner.checkOut(await pinned(runner));
  expect((await runner.pin('shop')).uncommitted.files).toEqual(['mine']);
});

test('a folder in the middle of a merge is taken with its markers', async () => {
  const user = new User();
  const workspace = user.repository({ a: '1\n', b: '1\n' });
  user.git(workspace, 'switch', '--quiet', '--create', 'theirs');
  user.commit(workspace, { a: 'theirs\n', b: 'theirs\n' });
  user.git(workspace, 'switch', '--quiet', 'main');
  rmSync(join(workspace, 'b'));
  user.commit(workspace, { a: 'ours\n' });
  expect(() => user.git(workspace, 'merge', 'theirs')).toThrow();
  const runner = await user.runner({ workspace, uncommitted: 'include' });
  expect(filesOf((await runner.checkOut(await pinned(runner))).folder)).toEqual(filesOf(workspace));
});

test('a repository without commits starts from its files, and takes the changes back', async () => {
  const user = new User();
  const workspace = folderWith({ a: '1\n' });
  user.git(workspace, 'init', '--quiet');
  const runner = await user.runner({ workspace, uncommitted: 'include' });
  const code = await pinned(runner);
  const { patch } = await attempt(runner, code, 'first', { a: '2\n' });
  await user.apply(workspace, code, patch, 'first');
  expect(user.git(workspace, 'log', '--format=%s', 'first')).toMatch(/^Run\nUncommitted[^\n]*$/);
  await user.apply(workspace, code, patch);
  expect(read(workspace, 'a')).toBe('2\n');
});

test('an untracked file that is too large is named, with both cures', async () => {
  const user = new User();
  const workspace = user.repository({});
  write(workspace, { 'dump.sql': Buffer.alloc(30 * 1024 ** 2) });
  const runner = await user.runner({ workspace, uncommitted: 'include' });
  await expect(runner.pin('shop')).rejects.toThrow(/uncommitted work.*dump\.sql.*\.gitignore.*the ref HEAD/);
});

test('what a clone inside the folder ignores by its own rules is not taken', async () => {
  const user = new User();
  const workspace = user.repository({});
  user.git(workspace, 'clone', '--quiet', user.repository({ a: '' }), 'nest');
  write(workspace, { 'nest/.git/info/exclude': 'key.pem\nkeys\n', 'nest/key.pem': '', 'nest/keys/one': '' });
  const runner = await user.runner({ workspace, uncommitted: 'include' });
  expect((await runner.pin('shop')).uncommitted.files).toEqual(['nest/a']);
});
