import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith, write } from '../workspace/testing/folders.ts';
import { attempt, LFS_ATTRIBUTES, pinned, User } from './testing/user.ts';

const including = (workspace) => ({ workspace, uncommitted: 'include' });

function spyIn(folder) {
  const [spy, mark] = [join(folder, 'spy'), join(folder, 'ran')];
  writeFileSync(spy, `#!/bin/sh\necho "$@" >> ${mark}\nexec cat\n`, { mode: 0o755 });
  return { spy, calls: () => (existsSync(mark) ? readFileSync(mark, 'utf8') : '') };
}

test("no program that an agent planted in a project's repository or its submodule is run", async () => {
  const user = new User();
  const { spy, calls } = spyIn(folderWith());
  const shop = user.repository({ 'a.txt': 'a\n', 'b.bin': 'b\n', '.gitattributes': LFS_ATTRIBUTES });
  user.addSubmodule(shop, user.repository({ 'c.txt': 'c\n' }), 'lib');
  const planted = `[core]\nfsmonitor = ${spy}\nsshCommand = ${spy}\nalternateRefsCommand = ${spy}\npager = ${spy}
[filter "a=b"]\nclean = ${spy} clean\nsmudge = ${spy} smudge\n[filter "lfs"]\nprocess = ${spy} lfs
[lfs "extension.x"]\nclean = ${spy} extension\nsmudge = ${spy}\npriority = 0\n[diff]\nexternal = ${spy}
[uploadpack]\npackObjectsHook = ${spy}\n[credential]\nhelper = ${spy}\n`;
  for (const own of [join(shop, '.git'), join(shop, '.git/modules/lib')]) {
    write(own, { planted, 'info/attributes': '*.txt filter=a=b\n' });
    appendFileSync(join(own, 'config'), '[include]\npath = planted\n');
    mkdirSync(join(own, 'hooks'), { recursive: true });
    for (const hook of ['post-index-change', 'reference-transaction', 'post-checkout']) {
      rmSync(join(own, 'hooks', hook), { force: true });
      symlinkSync(spy, join(own, 'hooks', hook));
    }
  }
  write(shop, { 'a.txt': 'changed\n', 'b.bin': 'changed\n', 'lib/c.txt': 'changed\n' });

  const runner = await user.runner(including(shop));
  const code = await pinned(runner);
  expect(code.uncommitted.files).toEqual(['a.txt', 'b.bin', 'lib/c.txt']);
  expect((await attempt(runner, code, 'one', { 'd.txt': 'd\n' })).changed_files).toEqual(['d.txt']);
  expect(calls()).toBe('');
});

test("work that needs a repository's own filter is refused, until the user's global config has the filter", async () => {
  const user = new User();
  const filter = '[filter "hidden"]\nclean = base64\nsmudge = base64 -d\nrequired = true\n';
  const shop = user.repository({ '.gitattributes': 'secret filter=hidden\n' });
  appendFileSync(join(shop, '.git/config'), filter);
  write(shop, { secret: 'plain' });
  const runner = await user.runner(including(shop));
  await expect(pinned(runner)).rejects.toThrow(/git config --global/);
  user.configure(filter);
  expect(Buffer.from((await pinned(runner)).uncommitted.patch).toString()).toContain(`+${btoa('plain')}`);
});

test('no link that an agent left leads the runner to files outside the project', async () => {
  const user = new User();
  const other = user.repository({ 'private.txt': 'private\n' });
  user.git(other, 'branch', 'private-branch');
  const shop = user.repository({ 'a.txt': 'a\n' });
  user.addSubmodule(shop, user.repository({ 'c.txt': 'c\n' }), 'lib');
  rmSync(join(shop, 'lib'), { recursive: true });
  symlinkSync(other, join(shop, 'lib'));
  rmSync(join(shop, '.git/info/exclude'));
  symlinkSync(join(other, 'private.txt'), join(shop, '.git/info/exclude'));

  const runner = await user.runner(including(shop));
  const { folder } = await runner.checkOut(await pinned(runner, 'HEAD'));
  expect(existsSync(join(folder, '.git/info/exclude'))).toBe(false);
  expect(user.git(join(folder, 'lib'), 'for-each-ref')).not.toContain('private-branch');

  user.git(shop, 'config', 'core.worktree', '../..');
  await expect(pinned(runner)).rejects.toThrow(/leads elsewhere/);
  rmSync(join(shop, '.git'), { recursive: true });
  write(shop, { '.git': `gitdir: ${other}/.git\n` });
  await expect(pinned(runner)).rejects.toThrow(/leads elsewhere/);
});
