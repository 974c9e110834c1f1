import { renameSync, rmSync, symlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findProgram } from '../process/index.ts';
import { folderWith, read, write } from '../workspace/testing/folders.ts';
import { attempt, LFS_ATTRIBUTES, pinned, User } from './testing/user.ts';

const POINTER = /^version https:\/\/git-lfs/;

function given() {
  const user = new User();
  const origin = user.repository({
    '.gitattributes': LFS_ATTRIBUTES,
    'a.bin': 'a\0',
    'b.bin': 'b\0',
    'c.bin': 'c\0',
  });
  return { user, origin };
}

test.each(['workspace', 'repo'])(
  'the LFS files of a %s have their content, and count as unchanged',
  async (kind) => {
    const { user, origin } = given();
    const runner = await user.runner({ [kind]: origin });
    const captured = await attempt(runner, await pinned(runner), 'first', (folder) => {
      utimesSync(join(folder, 'a.bin'), 1, 1);
      expect([read(folder, 'a.bin'), user.git(folder, 'status', '--short')]).toEqual(['a\0', '']);
    });
    expect(captured.changed_files).toEqual([]);
  },
);

test('new content travels in the patch, and a moved file as its pointer', async () => {
  const { user, origin } = given();
  const [one, other] = [await user.runner({ workspace: origin }), await user.runner({ repo: origin })];
  const code = await pinned(one);
  const first = await attempt(one, code, 'first', (folder) => {
    write(folder, { 'a.bin': 'changed\0', 'c.bin': 'for a while\0', 'new.bin': 'new\0' });
    renameSync(join(folder, 'b.bin'), join(folder, 'moved.bin'));
  });
  const second = await attempt(other, { ...code, changeSets: [first] }, 'second', (folder) => {
    expect(['a.bin', 'moved.bin'].map((name) => read(folder, name))).toEqual(['changed\0', 'b\0']);
    write(folder, { 'a.bin': 'again\0', 'c.bin': 'c\0' });
  });
  expect(second.changed_files).toEqual(['a.bin', 'c.bin']);
  expect(second.whole.changed_files).toEqual(['a.bin', 'b.bin', 'moved.bin', 'new.bin']);
  const clone = user.applied(origin, second.whole.patch);
  expect(['a.bin', 'moved.bin', 'new.bin'].map((name) => read(clone, name))).toEqual([
    'again\0',
    'b\0',
    'new\0',
  ]);
});

test('an uncommitted LFS file is in the run, and the patch applies on top of it', async () => {
  const { user, origin } = given();
  write(origin, { 'a.bin': 'mine\0' });
  const runner = await user.runner({ workspace: origin, uncommitted: 'include' });
  const { whole } = await attempt(runner, await pinned(runner), 'first', (folder) =>
    write(folder, { 'a.bin': `${read(folder, 'a.bin')}and more` }),
  );
  user.git(origin, 'apply', join(folderWith({ patch: whole.patch }), 'patch'));
  expect(read(origin, 'a.bin')).toBe('mine\0and more');
});

test('content that cannot be had is named, and may be left as a pointer', async () => {
  const { user, origin } = given();
  const oid = /sha256:(\w+)/.exec(user.git(origin, 'show', 'HEAD:b.bin'))[1];
  rmSync(join(origin, '.git/lfs/objects', oid.slice(0, 2)), { recursive: true });
  const runner = await user.runner({ workspace: origin });
  await expect(runner.pin('shop', 'HEAD')).rejects.toThrow(
    /LFS files could not be fetched.*lfs\.fetchexclude/,
  );
  user.git(origin, 'config', 'lfs.fetchexclude', 'b.bin');
  const { folder } = await runner.checkOut(await pinned(runner, 'HEAD'));
  expect([read(folder, 'a.bin'), read(folder, 'b.bin')]).toEqual(['a\0', expect.stringMatching(POINTER)]);
});

test('a runner without git-lfs says so, unless it is told to leave pointers', async () => {
  const { user, origin } = given();
  const PATH = folderWith();
  for (const name of ['git', 'sh']) symlinkSync(findProgram(name, process.env), join(PATH, name));
  const without = (more) => user.runner({ repo: origin }, { variables: { PATH, ...more } });
  await expect((await without({})).pin('shop')).rejects.toThrow(
    "git-lfs is not on the runner's PATH. Install it",
  );
  const runner = await without({ GIT_LFS_SKIP_SMUDGE: '1' });
  expect(read((await runner.checkOut(await pinned(runner))).folder, 'a.bin')).toMatch(POINTER);
});
