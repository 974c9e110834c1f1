import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import {
  chmodSync,
  existsSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { limits } from '@synod/contracts';
import { expect, test } from 'vitest';
import { Git } from '../git.ts';
import { onDisk } from '../paths.ts';
import {
  commitAll,
  describeTree,
  folderWith,
  read,
  repositoryWith,
  userGit,
  write,
} from '../testing/folders.ts';
import { openTracker, runTask } from '../testing/tracking.ts';

test("the changes and line counts are the task's alone, whatever was edited before", async () => {
  const folder = repositoryWith({ 'a.txt': '1\n2\n', 'earlier.txt': 'old\n', 'gone.txt': 'x\ny\n' });
  write(folder, { 'a.txt': '1\n2\n3\n', 'earlier.txt': 'edited\n', 'untracked.txt': 'u\n' });
  const task = await runTask(folder, () => {
    write(folder, { 'a.txt': '1\ntwo\n3\n4\n', 'new/é.bin': Buffer.from([0, 1]), 'untracked.txt': 'u\n' });
    rmSync(join(folder, 'gone.txt'));
    commitAll(folder);
  });
  expect(task).toMatchObject({
    changed_files: ['a.txt', 'gone.txt', 'new/é.bin'],
    ignored_changes: [],
    diff_summary: { files: 3, additions: 2, deletions: 3, lines_counted: true },
    patch: expect.stringContaining('-2\n+two\n 3\n+4\n'),
  });
  expect(task.patch).toMatch(/^Binary files .* differ$/m);
});

test('an edit that keeps the size and the time of a file is seen', async () => {
  const folder = folderWith({ a: 'one' });
  utimesSync(join(folder, 'a'), 1000, 1000);
  const task = await runTask(folder, () => {
    write(folder, { a: 'two' });
    utimesSync(join(folder, 'a'), 1000, 1000);
  });
  expect(task.changed_files).toEqual(['a']);
});

test('a file that an earlier task found settled is still watched, and its content still kept', async () => {
  const [folder, tracker] = [folderWith({ a: 'one', b: 'one' }), await openTracker()];
  // A file's change time cannot be set, and no clock of ours has a say in it.
  const settled = () => Date.now() - statSync(join(folder, 'b')).ctimeMs;
  await expect.poll(settled, { interval: 300 }).toBeGreaterThan(2100);
  await runTask(folder, () => {}, tracker);
  const task = await runTask(folder, () => write(folder, { a: 'two' }), tracker);
  expect([await task.revert(), read(folder, 'a')]).toEqual([['a'], 'one']);
});

test('a name that is not UTF-8 is shown in git’s quoting', async () => {
  const folder = folderWith();
  const task = await runTask(folder, () => writeFileSync(onDisk(folder, 'caf\xe9'), 'x'));
  expect(task.changed_files).toEqual(['"caf\\351"']);
});

test('ignored changes are named apart, a folder as one entry', async () => {
  const folder = folderWith({
    '.gitignore': '.env\nnode_modules/\ncache/\nout/\n*.log\n',
    '.env': 'A=1',
    'node_modules/a/b/index.js': '1',
    'cache/kept': '1',
    'logs/old.log': '1',
  });
  const task = await runTask(folder, () => {
    write(folder, { '.env': 'A=2', 'node_modules/a/b/index.js': '2', 'out/x': '1', 'logs/new.txt': '1' });
    rmSync(join(folder, 'logs/old.log'));
  });
  expect(task.ignored_changes).toEqual(['.env', 'logs/old.log', 'node_modules/', 'out/']);
  expect(task.changed_files).toEqual(['logs/new.txt']);
});

test('editing .gitignore neither adds nor deletes the files that it names', async () => {
  const folder = folderWith({ '.gitignore': '.env\n', '.env': 'secret', 'src/a': '1' });
  const before = describeTree(folder);
  const task = await runTask(folder, () => write(folder, { '.gitignore': 'src/\n' }));
  expect(task).toMatchObject({ changed_files: ['.gitignore'], ignored_changes: [] });
  await task.revert();
  expect(describeTree(folder)).toEqual(before);
});

test('a subfolder follows the ignore rules of its repository, unless they ignore all of it', async () => {
  const folder = repositoryWith({ '.gitignore': '*.log\nplay/\n', 'äpp [1]/a': '1', 'play/deep/a': '1' });
  write(folder, { '.git/info/exclude': 'mine\n' });
  const edit = (path) =>
    runTask(join(folder, path), () => write(join(folder, path), { a: '2', 'b.log': '', mine: '' }));
  expect(await edit('äpp [1]')).toMatchObject({ changed_files: ['a'], ignored_changes: ['b.log', 'mine'] });
  expect((await edit('play/deep')).changed_files).toEqual(['a', 'b.log', 'mine']);
});

test('a file that the repository tracks counts although a rule matches it', async () => {
  const folder = repositoryWith({ 'dist/tracked.js': '1' });
  commitAll(folder, { '.gitignore': 'dist/\n' });
  const task = await runTask(folder, () => write(folder, { 'dist/tracked.js': '2', 'dist/other.js': '2' }));
  expect(task).toMatchObject({ changed_files: ['dist/tracked.js'], ignored_changes: ['dist/other.js'] });
});

test('the files of a nested repository count, under its own ignore rules', async () => {
  const folder = folderWith({ 'lib/.gitignore': 'out\n', 'lib/a': '1' });
  userGit(join(folder, 'lib'), 'init', '--quiet');
  const task = await runTask(folder, () => {
    write(folder, { 'lib/a': '2', 'lib/out': '2', 'fresh/b': '2' });
    userGit(join(folder, 'fresh'), 'init', '--quiet');
  });
  expect(task).toMatchObject({
    changed_files: ['fresh/b', 'lib/a'],
    ignored_changes: ['fresh/.git/', 'lib/out'],
  });
});

test("nothing of the user's git is run or written", async () => {
  const folder = repositoryWith({
    '.gitattributes': '* filter=spy diff=spy\n',
    '.gitignore': 'x\n',
    a: '1\n',
    x: '',
  });
  const home = folderWith();
  const spy = join(home, 'spy');
  const config = `[core]\nfsmonitor = ${spy}\n[filter "spy"]\nclean = ${spy}\n[diff "spy"]\ntextconv = ${spy}\n`;
  write(home, { spy: `#!/bin/sh\ntouch ${home}/ran\n`, '.gitconfig': config, '.config/git/ignore': 'a\n' });
  chmodSync(spy, 0o755);
  write(folder, { '.git/config': read(folder, '.git/config') + config });
  symlinkSync(spy, join(folder, '.git/hooks/reference-transaction'));
  const before = describeTree(folder);
  const git = new Git({ PATH: process.env.PATH, HOME: home, GIT_DIR: join(folder, '.git') });
  const task = await runTask(folder, () => write(folder, { a: '2\n' }), await openTracker({ git }));
  expect(await task.revert()).toEqual(['a']);
  expect(describeTree(folder)).toEqual(before);
  expect(existsSync(join(home, 'ran'))).toBe(false);
});

test('a pipe or a file past the size limit is named as ignored and left alone', async () => {
  const folder = folderWith({ huge: '' });
  const task = await runTask(folder, () => {
    truncateSync(join(folder, 'huge'), limits.snapshot_file_bytes.max + 1);
    execFileSync('mkfifo', [join(folder, 'pipe')]);
  });
  expect(task).toMatchObject({ changed_files: [], ignored_changes: ['huge', 'pipe'] });
  expect(await task.revert()).toEqual([]);
});

test('a long file is cut at a line and still counted whole, and hides no file after it', async () => {
  const folder = folderWith();
  const task = await runTask(folder, () => write(folder, { long: 'a line\n'.repeat(200_000), short: 'é\n' }));
  expect(task).toMatchObject({ patch_truncated: true, diff_summary: { additions: 200_001 } });
  const [, leftOut] = /\+a line\n\\ Left out: (\d+) added, 0 removed\ndiff --git a\/short /.exec(task.patch);
  expect(task.patch.split('+a line\n').length - 1 + Number(leftOut)).toBe(200_000);
  expect(task.patch.endsWith('+é\n')).toBe(true);
});

test("the runner's own state is not watched when it lies in the workspace", async () => {
  const folder = folderWith({ 'data/db': '1' });
  const tracker = await openTracker({
    stateFolder: join(folder, 'state'),
    unwatched: [join(folder, 'data')],
  });
  const task = await runTask(folder, () => write(folder, { 'data/db': '2' }), tracker);
  expect(task).toMatchObject({ changed_files: [], ignored_changes: [] });
});

test.each([
  ['deleted', (folder) => rmSync(folder, { recursive: true })],
  ['replaced by a link', (folder) => [renameSync(folder, `${folder}2`), symlinkSync(`${folder}2`, folder)]],
])('a workspace that is %s fails the task and says so', async (_, vanish) => {
  const folder = join(folderWith({ 'work/a': '1' }), 'work');
  await expect(runTask(folder, () => vanish(folder))).rejects.toMatchObject({
    code: 'workspace.unavailable',
    message: expect.stringContaining(`${folder} vanished`),
  });
});

test('tasks go on after the state folder was cleared', async () => {
  const [folder, stateFolder] = [folderWith({ a: '1' }), folderWith()];
  const tracker = await openTracker({ stateFolder });
  await runTask(folder, () => {}, tracker);
  rmSync(stateFolder, { recursive: true });
  const task = await runTask(folder, () => write(folder, { a: '2' }), tracker);
  expect(await task.revert()).toEqual(['a']);
});

test('a missing git is named, with the fix', async () => {
  const tracker = await openTracker({ git: new Git({ PATH: folderWith() }) });
  await expect(tracker.watch({ workspace: folderWith(), taskId: 'task' })).rejects.toThrow('Install git');
});

test('only the latest workspaces keep a store, and one that is in use outlives its place', async () => {
  const stateFolder = folderWith();
  const tracker = await openTracker({ stateFolder });
  const folder = folderWith({ a: '1' });
  const others = async () => {
    for (let count = 0; count < 6; count++) await runTask(folderWith(), () => {}, tracker);
    write(folder, { a: '2' });
  };
  const task = await runTask(folder, others, tracker);
  expect(readdirSync(join(stateFolder, 'snapshots'))).toHaveLength(4);
  expect(await task.revert()).toEqual(['a']);
});

test('a store that holds mostly past content is dropped', async () => {
  const stateFolder = folderWith();
  const tracker = await openTracker({ stateFolder });
  const folder = folderWith({ one: '1', two: '2' });
  for (const name of ['one', 'two']) truncateSync(join(folder, name), 33 * 1024 * 1024);
  await runTask(folder, () => {}, tracker);
  expect(readdirSync(join(stateFolder, 'snapshots'))).toHaveLength(1);
  for (const name of ['one', 'two']) rmSync(join(folder, name));
  await runTask(folder, () => {}, tracker);
  expect(readdirSync(join(stateFolder, 'snapshots'))).toEqual([]);
});

test.each([
  { records: 2, bytes: 1_000_000 },
  { records: 100, bytes: 60_000 },
])('past $records records or $bytes bytes, the oldest task can no longer be reverted', async (retention) => {
  const [folder, tracker] = [folderWith(), await openTracker({ retention })];
  const add = (name) => runTask(folder, () => write(folder, { [name]: randomBytes(20_000) }), tracker);
  const [first, second] = [await add('a'), await add('b'), await add('c')];
  await expect(first.revert()).rejects.toMatchObject({ code: 'state.conflict' });
  expect(await second.revert()).toEqual(['b']);
});
