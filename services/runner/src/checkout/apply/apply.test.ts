import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { describeTree, read, write } from '../../workspace/testing/folders.ts';
import { attempt, filesOf, LFS_ATTRIBUTES, pinned, User } from '../testing/user.ts';

const LINES = '1\n2\n3\n4\n5\n';
const WORK = { top: LINES.replace('1', 'run'), 'app/new': 'new\n', 'lib/a': 'run\n', 'a.bin': 'run\0' };

const PLAIN = { top: WORK.top, 'app/new': WORK['app/new'] };

/** A run that started from an untracked file. The repository has LFS and a submodule if `work` writes there. */
async function given(work = WORK, files = {}, prepare = () => {}) {
  const user = new User();
  const folder = user.repository({
    top: LINES,
    'app/a': '1\n',
    ...('a.bin' in work && { '.gitattributes': LFS_ATTRIBUTES, 'a.bin': '\0' }),
    ...files,
  });
  if ('lib/a' in work) user.addSubmodule(folder, user.repository({ a: '1\n' }), 'lib');
  write(folder, { untracked: 'mine\n' });
  prepare(user, folder);
  const runner = await user.runner({ workspace: folder, uncommitted: 'include' });
  const code = await pinned(runner);
  const { patch } = await attempt(runner, code, 'first', work);
  const apply = (from = folder, branch = undefined, force = false) =>
    user.apply(from, code, patch, branch, force);
  return { user, folder, apply };
}

const contents = (folder) => Object.fromEntries(Object.keys(WORK).map((path) => [path, read(folder, path)]));

test.each(['app', 'lib'])(
  'from the folder %s all changes are written, and nothing is staged',
  async (from) => {
    const { user, folder, apply } = await given();
    const index = read(folder, '.git/index');
    expect((await apply(join(folder, from))).changed_files).toEqual(['a.bin', 'app/new', 'lib/a', 'top']);
    expect([contents(folder), read(folder, '.git/index')]).toEqual([WORK, index]);
    expect(user.git(folder, 'stash', 'list')).toBe('');
    expect((await apply()).changed_files).toEqual([]);
  },
);

test("the user's later edits and commits are merged, and a clash leaves every file as it was", async () => {
  const { user, folder, apply } = await given({ ...PLAIN, 'lib/a': 'run\n' });
  user.commit(folder, { top: LINES.replace('3', 'committed') });
  write(folder, { top: '1\n2\ncommitted\n4\nedited\n', 'lib/a': 'mine\n', 'app/new': 'mine\n' });
  const before = filesOf(folder);
  await expect(apply()).rejects.toMatchObject({ details: { files: ['app/new', 'lib/a'] } });
  expect(filesOf(folder)).toEqual(before);

  write(folder, { 'lib/a': '1\n' });
  rmSync(join(folder, 'app/new'));
  await apply();
  expect(read(folder, 'top')).toBe('run\n2\ncommitted\n4\nedited\n');
});

test('an ignored file of the same name is not overwritten', async () => {
  const { folder, apply } = await given(PLAIN);
  write(folder, { '.git/info/exclude': 'new\n', 'app/new': 'precious' });
  const before = filesOf(folder);
  await expect(apply()).rejects.toThrow('app/new: already exists');
  expect(filesOf(folder)).toEqual(before);
});

test('a write that fails halfway is undone', async () => {
  const { user, folder, apply } = await given({ ...PLAIN, 'lib/a': 'run\n', 'made/by/run': '' });
  write(folder, { '.git/modules/lib/info/attributes': 'a filter=broken\n' });
  user.configure('[filter "broken"]\nclean = cat\nsmudge = false\nrequired = true\n');
  const before = filesOf(folder);
  await expect(apply()).rejects.toThrow('smudge filter broken failed');
  expect([filesOf(folder), describeTree(folder).has('made')]).toEqual([before, false]);
});

test('a file outside a sparse checkout is written, but its deletion is refused', async () => {
  const files = { 'far/a': '1\n', 'far/b': '1\n' };
  const [writing, deleting] = [
    await given({ 'far/a': '2\n' }, files),
    await given((folder) => rmSync(join(folder, 'far/b')), files),
  ];
  for (const { user, folder } of [writing, deleting])
    user.git(folder, 'sparse-checkout', 'set', '--sparse-index', 'app');
  await writing.apply();
  expect(writing.user.git(writing.folder, 'diff', '--name-only')).toBe('far/a');
  await expect(deleting.apply()).rejects.toThrow('deleted far/b, outside your sparse checkout');
});

test('a repository that lacks the commit or the submodule says what to run', async () => {
  const { user, folder, apply } = await given({ 'lib/a': 'run\n' });
  await expect(apply(user.repository({ other: '' }))).rejects.toThrow('Run `git fetch`');
  await expect(apply(user.clone(folder))).rejects.toThrow('git submodule update --init');
});

test('a branch gets the uncommitted work and then the changes, and the folder is left alone', async () => {
  const { user, folder, apply } = await given();
  const before = [filesOf(folder), user.git(folder, 'status', '--short', '--branch')];
  const { commits } = await apply(folder, 'fix');
  expect(commits.map(({ path }) => path)).toEqual(['.', 'lib']);
  expect([filesOf(folder), user.git(folder, 'status', '--short', '--branch')]).toEqual(before);
  expect(user.git(folder, 'log', '--format=%s', 'main..fix')).toMatch(/^Run\nUncommitted/);
  expect(user.git(folder, 'show', 'fix:a.bin')).toMatch(/^version https:\/\/git-lfs/);
  expect((await apply(folder, 'fix')).commits).toEqual([]);

  rmSync(join(folder, 'untracked'));
  user.git(folder, 'switch', '--quiet', '--recurse-submodules', 'fix');
  expect([contents(folder), read(folder, 'untracked')]).toEqual([WORK, 'mine\n']);
});

test('a branch that exists is built on, unless it is checked out or cannot be made', async () => {
  const { user, folder, apply } = await given({ ...PLAIN, 'lib/a': 'run\n' });
  user.git(folder, 'switch', '--quiet', '--create', 'release');
  write(folder, { top: LINES.replace('5', 'release') });
  user.git(folder, 'commit', '--quiet', '--all', '--message', 'Release');
  await expect(apply(folder, 'release')).rejects.toThrow('is checked out');
  await expect(apply(folder, 'release/1')).rejects.toThrow("'refs/heads/release' exists");
  for (const name of ['a b', '-x', '@{-1}'])
    await expect(apply(folder, name)).rejects.toThrow('cannot be the name');
  expect(user.git(join(folder, 'lib'), 'branch', '--list', 'release*')).toBe('');

  expect(() => user.git(folder, 'rebase', '--exec', 'false', 'main')).toThrow();
  await expect(apply(folder, 'release')).rejects.toThrow('cannot be set');
  user.git(folder, 'rebase', '--abort');

  user.git(folder, 'switch', '--quiet', 'main');
  await apply(folder, 'release');
  expect(user.git(folder, 'show', 'release:top')).toBe('run\n2\n3\n4\nrelease');
});

test("a run that undoes the user's uncommitted work is applied only by force", async () => {
  const { folder, apply } = await given((checkout) => rmSync(join(checkout, 'untracked')));
  await expect(apply()).rejects.toThrow('undoes your uncommitted work in untracked');
  expect((await apply(folder, undefined, true)).deleted_files).toEqual(['untracked']);
});

test("a new file arrives as it was written, whatever the user's filters and line ends, and only once", async () => {
  const work = { 'new.secret': 'plain\n', mixed: 'one\r\ntwo\n' };
  const { user, folder, apply } = await given(work, { '.gitattributes': '*.secret filter=hidden\n' });
  user.configure(
    '[filter "hidden"]\nclean = base64\nsmudge = base64 -d\nrequired = true\n[core]\nautocrlf = input\n',
  );
  await apply(folder, 'fix');
  expect(user.git(folder, 'show', 'fix:new.secret')).toBe(btoa('plain\n'));
  await apply();
  expect([read(folder, 'new.secret'), read(folder, 'mixed')]).toEqual(Object.values(work));
  expect((await apply()).changed_files).toEqual([]);
});

test('a run that started while a submodule was being removed is applied', async () => {
  const { user, folder, apply } = await given({ top: 'run\n' }, {}, (user, top) => {
    user.addSubmodule(top, user.repository({ a: '1' }), 'lib');
    user.git(top, 'rm', '--quiet', 'lib');
  });
  await apply(folder, 'fix');
  expect(user.git(folder, 'ls-tree', 'fix', 'lib')).toBe('');
  expect((await apply()).changed_files).toEqual(['top']);
});
