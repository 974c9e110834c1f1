import { join } from 'node:path';
import { expect, test } from 'vitest';
import { User } from '../../checkout/testing/user.ts';
import { Git } from '../git.ts';
import { folderWith, write } from '../testing/folders.ts';
import { IgnoreRules } from './ignored.ts';

function ignoredIn(user, folder) {
  const gitFolder = folderWith();
  user.git(gitFolder, 'init', '--quiet', '--bare');
  return new IgnoreRules(new Git(user.environment), gitFolder).ignoredIn(folder);
}

test("every ignore file counts in a task's folder, also in a linked worktree, and no tracked file is ignored", async () => {
  const user = new User();
  const repository = user.repository({ 'app/kept.a': '', '.gitignore': '*.c\n' }, '--object-format=sha256');
  write(user.home, { '.config/git/ignore': '*.a\n' });
  write(repository, { '.git/info/exclude': '*.b\n' });
  const worktree = join(folderWith(), 'worktree');
  user.git(repository, 'worktree', 'add', '--quiet', worktree);
  write(worktree, { 'app/x.a': '', 'app/x.b': '', 'app/only/x.c': '', 'app/whole.c/x': '', 'app/x.d': '' });
  expect(await ignoredIn(user, join(worktree, 'app'))).toEqual(['only/x.c', 'whole.c', 'x.a', 'x.b']);
});

test('the global ignore file counts where there is no repository', async () => {
  const user = new User();
  write(user.home, { mine: '.env.local\n' });
  user.configure('[core]\nexcludesFile = ~/mine\n');
  expect(await ignoredIn(user, folderWith({ '.env.local': '', a: '' }))).toEqual(['.env.local']);
});
