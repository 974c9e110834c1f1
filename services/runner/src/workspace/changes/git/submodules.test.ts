import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commitAll, repositoryWith, userGit, write } from '../../testing/folders.ts';
import { runTask } from '../../testing/tracking.ts';

test.each([
  ['rm', '--force', 'lib'],
  ['mv', 'lib', 'moved'],
])("after git %s, a revert brings a submodule back with the user's edit in it", async (...args) => {
  const folder = repositoryWith({ a: '1' });
  userGit(folder, '-c', 'protocol.file.allow=always', 'submodule', 'add', repositoryWith({ b: '1' }), 'lib');
  commitAll(folder);
  write(folder, { 'lib/b': 'mine' });
  const { revert } = await runTask(folder, () => userGit(folder, ...args));
  await revert();
  expect([folder, join(folder, 'lib')].map((top) => userGit(top, 'status', '--short'))).toEqual([
    'm lib',
    'M b',
  ]);
});

test('a revert names what it cannot bring back', async () => {
  const folder = repositoryWith({ '.gitignore': '.env' });
  write(folder, { '.env': 'KEY=1' });
  const { undo } = await runTask(folder, () => rmSync(join(folder, '.env')));
  expect((await undo()).warnings).toEqual([expect.stringMatching(/stay as the task left them: \.env\.$/)]);
});
