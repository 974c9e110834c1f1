import { rmSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith, read, write } from '../workspace/testing/folders.ts';
import { resolveAddress } from './source.ts';
import { attempt, filesOf, pinned, User } from './testing/user.ts';

/** A project with `lib`, which has a relative address and holds `lib/deep`. */
function given() {
  const user = new User();
  const [origin, lib] = [user.repository({ a: '1\n' }), user.repository({ a: '1\n', '.gitignore': '*.o\n' })];
  user.addSubmodule(lib, user.repository({ a: '1\n' }), 'deep');
  user.git(lib, 'tag', 'v1');
  user.addSubmodule(origin, `../${basename(lib)}`, 'lib');
  return { user, origin, lib };
}

test('submodules are checked out from their remotes, as a clone has them', async () => {
  const { user, origin } = given();
  const runner = await user.runner({ repo: origin });
  const code = await pinned(runner);
  expect(code.submodules).toEqual(['lib', 'lib/deep']);
  const { folder } = await runner.checkOut(code);
  const clone = user.clone(origin, '--recurse-submodules');
  expect(filesOf(folder)).toEqual(filesOf(clone));
  user.git(folder, 'submodule', 'update', '--init', '--recursive');
  expect(user.git(folder, 'status', '--short')).toBe('');
  const state = (top) => user.git(top, 'submodule', 'status', '--recursive');
  expect(state(folder)).toBe(state(clone));
});

test("an edit in a submodule reaches the next step and the patch, by the submodule's own rules", async () => {
  const { user, origin } = given();
  user.commit(origin, { '.gitignore': '*.txt\n', '.gitattributes': 'a text eol=crlf\n' });
  const [one, other] = [await user.runner({ workspace: origin }), await user.runner({ repo: origin })];
  const code = await pinned(one);
  const first = await attempt(one, code, 'first', (folder) => {
    expect([read(folder, 'a'), read(folder, 'lib/a')]).toEqual(['1\r\n', '1\n']);
    write(folder, { 'lib/b.txt': 'new\n', 'lib/x.o': '', 'lib/deep/b': 'new\n' });
    user.commit(join(folder, 'lib/deep'));
  });
  expect(first).toMatchObject({ changed_files: ['lib/b.txt', 'lib/deep/b'], discarded_files: ['lib/x.o'] });
  const { folder } = await other.checkOut({ ...code, changeSets: [first] });
  expect(user.git(join(folder, 'lib/deep'), 'status', '--short')).toBe('A  b');
  expect(read(user.applied(origin, first.whole.patch), 'lib/deep/b')).toBe('new\n');
});

test('a submodule may be removed, or replaced with a link, which is not followed', async () => {
  const { user, origin } = given();
  const runner = await user.runner({ repo: origin });
  const code = await pinned(runner);
  const first = await attempt(runner, code, 'first', (folder) => {
    rmSync(join(folder, 'lib'), { recursive: true });
    symlinkSync(folderWith({ secret: '', 'deep/secret': '' }), join(folder, 'lib'));
  });
  expect(first.changed_files).toEqual(['lib', 'lib/.gitignore', 'lib/.gitmodules', 'lib/a', 'lib/deep/a']);
  const second = await attempt(runner, { ...code, changeSets: [first] }, 'second', { a: '2\n' });
  expect(second.changed_files).toEqual(['a']);
});

test("a submodule's unpushed commit comes from the user's folder", async () => {
  const { user, origin } = given();
  const workspace = user.clone(origin, '--recurse-submodules');
  user.commit(join(workspace, 'lib'), { a: 'unpushed' });
  user.commit(workspace);
  const runner = await user.runner({ workspace });
  expect(read((await runner.checkOut(await pinned(runner))).folder, 'lib/a')).toBe('unpushed');
});

test('a submodule that is out of reach is named, and may be left out; what is written there is then named', async () => {
  const { user, origin, lib } = given();
  const workspace = user.clone(origin);
  rmSync(join(lib, '.git'), { recursive: true });
  const runner = await user.runner({ workspace });
  await expect(runner.pin('shop')).rejects.toThrow(/submodule lib is out of reach.*submodule\.lib\.update/s);
  user.git(workspace, 'config', 'submodule.lib.update', 'none');
  const captured = await attempt(runner, await pinned(runner), 'first', { 'lib/b': '' });
  expect(captured).toMatchObject({ changed_files: [], discarded_files: ['lib/'] });
});

test('a repository from another machine cannot name a folder on this one as its submodule', async () => {
  const { user, origin } = given();
  const workspace = user.clone(origin);
  user.git(workspace, 'config', '--file=.gitmodules', 'submodule.lib.url', join(origin, 'lib'));
  user.commit(workspace);
  user.git(workspace, 'remote', 'set-url', 'origin', 'http://127.0.0.1:1/shop.git');
  await expect((await user.runner({ workspace })).pin('shop')).rejects.toThrow(
    "transport 'file' not allowed",
  );
});

test.each([
  ['https://git.example.com/team/shop.git', 'https://git.example.com/team/lib.git'],
  ['ssh://git@example.com:22/team/shop/', 'ssh://git@example.com:22/team/lib.git'],
  ['git@example.com:team/shop.git', 'git@example.com:team/lib.git'],
  ['git@example.com:shop.git', 'git@example.com:lib.git'],
  ['/srv/git/shop', '/srv/git/lib.git'],
])('beside %s, ../lib.git is %s', (base, address) => {
  expect(resolveAddress(base, '../lib.git')).toBe(address);
});

test('a run that was pinned without submodules goes on without them', async () => {
  const { user, origin } = given();
  const runner = await user.runner({ repo: origin });
  const code = { ...(await pinned(runner)), submodules: [] };
  const { tree } = await attempt(runner, code, 'first', { a: '2\n' });
  expect(tree).toBe(user.git(origin, 'rev-parse', `${user.commit(origin, { a: '2\n' })}^{tree}`));
});
