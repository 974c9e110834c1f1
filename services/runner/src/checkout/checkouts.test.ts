import { spawnSync } from 'node:child_process';
import { chmodSync, mkdirSync, readdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { onDisk } from '../workspace/paths.ts';
import { folderWith, read, write } from '../workspace/testing/folders.ts';
import { attempt, filesOf, pinned, User } from './testing/user.ts';

/** Nine lines, with some of them replaced. */
const lines = (edits = {}) => [1, 2, 3, 4, 5, 6, 7, 8, 9].map((line) => `${edits[line] ?? line}\n`).join('');

async function given(files = { a: lines() }) {
  const user = new User();
  const origin = user.repository(files);
  const stateFolder = folderWith();
  const one = await user.runner({ workspace: origin }, { stateFolder });
  const other = await user.runner({ workspace: user.clone(origin) });
  return { user, origin, stateFolder, one, other, code: await pinned(one) };
}

test('a checkout has the pinned commit, without uncommitted edits or later commits', async () => {
  const { user, origin, one, code } = await given();
  user.commit(origin, { a: 'later' });
  write(origin, { b: 'uncommitted' });
  const { folder } = await one.checkOut(code);
  expect([readdirSync(folder), read(folder, 'a')]).toEqual([['.git', 'a'], lines()]);
  expect([user.git(folder, 'rev-parse', 'HEAD'), user.git(folder, 'status', '--short')]).toEqual([
    code.commit,
    '',
  ]);
});

test('every kind of change reaches another runner and a clean clone', async () => {
  const attributes = { '.gitattributes': '*.bat text eol=crlf\n', 'run.bat': 'one\n', raw: 'one\r\n' };
  const { user, origin, one, other, code } = await given({
    ...attributes,
    a: lines(),
    tool: '',
    'dir/x': '1',
    file: '1',
  });
  let left = new Map();
  const first = await attempt(one, code, 'first', (folder) => {
    renameSync(join(folder, 'a'), join(folder, 'b c'));
    chmodSync(join(folder, 'tool'), 0o755);
    for (const name of ['dir', 'file']) rmSync(join(folder, name), { recursive: true });
    symlinkSync('b c', join(folder, 'dir'));
    writeFileSync(onDisk(folder, 'caf\xe9'), Buffer.from([0, 255]));
    write(folder, { 'run.bat': 'one\r\ntwo\r\n', raw: 'one\r\ntwo \r\n', 'file/y': '', 'nested/z': 'z' });
    user.git(join(folder, 'nested'), 'init', '--quiet');
    left = filesOf(folder);
  });
  expect(filesOf(user.applied(origin, first.whole.patch))).toEqual(left);
  const next = await other.checkOut({ ...code, changeSets: [first] });
  expect(filesOf(next.folder)).toEqual(left);
  expect((await next.diffSoFar()).patch).toEqual(first.patch);
});

test("a change set is the attempt's own, whatever the agent does with its repository", async () => {
  const { user, origin, one, other, code } = await given();
  const first = await attempt(one, code, 'first', { a: lines({ 1: 'first' }), b: 'b\n' });
  const second = await attempt(other, { ...code, changeSets: [first] }, 'second', (folder) => {
    user.commit(folder, { a: lines({ 1: 'second' }) });
    rmSync(join(folder, '.git'), { recursive: true });
  });
  expect(second).toMatchObject({
    parents: ['first'],
    changed_files: ['a'],
    diff_summary: { files: 1, additions: 1, deletions: 1 },
    whole: { changed_files: ['a', 'b'], diff_summary: { additions: 2, deletions: 1 } },
  });
  expect(read(user.applied(origin, second.whole.patch), 'a')).toBe(lines({ 1: 'second' }));
});

test('parallel edits to different lines merge from where they parted, and work goes on from the join', async () => {
  const { user, origin, one, other, code } = await given();
  const root = await attempt(one, code, 'root', { a: lines({ 1: 'root', 9: 'root' }) });
  const branch = (runner, id, work) => attempt(runner, { ...code, changeSets: [root] }, id, work);
  const changeSets = [
    root,
    await branch(one, 'left', { a: lines({ 1: 'left', 9: 'root' }) }),
    await branch(other, 'right', { a: lines({ 1: 'root', 9: 'right' }) }),
    await branch(other, 'idle', {}),
  ];
  const joined = await one.join({ ...code, changeSets });
  expect(read(user.applied(origin, joined.patch), 'a')).toBe(lines({ 1: 'left', 9: 'right' }));

  const after = await attempt(other, { ...code, changeSets }, 'after', {
    a: lines({ 1: 'left', 5: 'after', 9: 'right' }),
  });
  expect(after).toMatchObject({ parents: ['left', 'right', 'idle'], diff_summary: { additions: 1 } });
  expect(await one.join({ ...code, changeSets: [...changeSets, after] })).toEqual({
    ...after.whole,
    tree: after.tree,
  });
});

test('a clash names its files and leaves no checkout', async () => {
  const { one, code, stateFolder } = await given();
  const changeSets = [
    await attempt(one, code, 'left', { a: lines({ 5: 'left' }), fine: '', thing: 'file' }),
    await attempt(one, code, 'right', { a: lines({ 5: 'right' }), 'thing/x': 'in a folder' }),
  ];
  await expect(one.checkOut({ ...code, changeSets })).rejects.toMatchObject({
    code: 'workspace.conflict',
    details: { files: ['a', 'thing'] },
  });
  expect(readdirSync(join(stateFolder, 'checkouts'))).toEqual([]);
});

test('a change set that does not give what it gave its maker is refused', async () => {
  const { one, code } = await given();
  const first = await attempt(one, code, 'first', { b: '1' });
  for (const fault of [{ patch: Buffer.from('no patch') }, { tree: '0'.repeat(40) }]) {
    const changeSets = [{ ...first, ...fault }];
    await expect(one.join({ ...code, changeSets })).rejects.toThrow('first does not fit');
  }
});

test('what the setup writes is in no change set', async () => {
  const { user, origin, one, code } = await given({
    a: lines(),
    lock: lines(),
    stamp: '0',
    '.gitignore': 'deps\n',
  });
  const setup = async (folder) =>
    write(folder, {
      a: lines({ 1: 'setup' }),
      lock: lines({ 5: 'setup' }),
      stamp: '1',
      made: '1',
      remade: '1',
      'deps/x': '1',
    });
  const work = {
    a: lines({ 1: 'setup', 9: 'agent' }),
    lock: lines({ 5: 'agent' }),
    remade: '2',
    '.gitignore': '',
  };
  const captured = await attempt(one, code, 'first', work, setup);
  expect(captured).toMatchObject({
    changed_files: ['.gitignore', 'a', 'lock'],
    discarded_files: ['deps/', 'remade'],
  });
  const clone = user.applied(origin, captured.patch);
  expect([read(clone, 'a'), read(clone, 'lock')]).toEqual([lines({ 9: 'agent' }), lines({ 5: 'agent' })]);
});

test('a project in a subfolder works there, and its patch starts at the top of the repository', async () => {
  const user = new User();
  const runner = await user.runner({ workspace: join(user.repository({ 'apps/shop/a': '1' }), 'apps/shop') });
  const captured = await attempt(runner, await pinned(runner), 'first', { a: '2' });
  expect(captured.changed_files).toEqual(['apps/shop/a']);
});

test('a commit without files can be built on', async () => {
  const { one, code } = await given({});
  expect((await attempt(one, code, 'first', { a: '1' })).changed_files).toEqual(['a']);
});

test("a starting runner removes a dead runner's checkouts and no live one's", async () => {
  const { user, origin, one, code, stateFolder } = await given();
  await one.checkOut(code);
  const folder = join(stateFolder, 'checkouts');
  const leftBy = (pid) => mkdirSync(join(folder, `scratch.${pid}.earlier.0/work`), { recursive: true });
  leftBy(process.ppid);
  const live = readdirSync(folder);
  leftBy(spawnSync('git', ['--version']).pid);
  leftBy(process.pid);
  await user.runner({ workspace: origin }, { stateFolder });
  expect(readdirSync(folder)).toEqual(live);
});

test.each([
  ['.git/info/exclude', (_user, origin) => write(origin, { '.git/info/exclude': '.env.local\n' })],
  ['the default global ignore file', (user) => write(user.home, { '.config/git/ignore': '.env.local\n' })],
  [
    'core.excludesFile',
    (user) => {
      write(user.home, { mine: '.env.local\n' });
      user.configure('[core]\nexcludesFile = ~/mine\n');
    },
  ],
])('what %s ignores is not handed on, and is named', async (_file, ignore) => {
  const { user, origin, one, code } = await given();
  ignore(user, origin);
  const captured = await attempt(one, code, 'first', (folder) => {
    write(folder, { '.env.local': 'KEY=1', b: '1' });
    expect(user.git(folder, 'status', '--short')).toBe('?? b');
    rmSync(join(folder, '.git'), { recursive: true });
  });
  expect(captured).toMatchObject({ changed_files: ['b'], discarded_files: ['.env.local'] });
});

test("the files of a nested repository are handed on by the project's ignore rules and its own", async () => {
  const { user, one, code } = await given({ '.gitignore': 'node_modules\n', was: 'a file' });
  const captured = await attempt(one, code, 'first', (folder) => {
    rmSync(join(folder, 'was'));
    write(folder, {
      'new/.gitignore': 'own\n',
      'new/own': '',
      'new/node_modules/x': '',
      'new/in/b': '',
      'was/c': '',
    });
    for (const nested of ['new/in', 'was']) {
      user.git(join(folder, nested), 'init', '--quiet');
      user.commit(join(folder, nested));
    }
    user.git(join(folder, 'new'), 'init', '--quiet');
  });
  expect(captured).toMatchObject({
    changed_files: ['new/.gitignore', 'new/in/b', 'was', 'was/c'],
    discarded_files: ['new/node_modules/', 'new/own'],
  });
});

test('a file that git takes for changed in every clone is in no change set', async () => {
  const user = new User();
  const workspace = user.repository({ 'old.txt': 'one\r\n' });
  write(workspace, { '.gitattributes': '*.txt text\n' });
  user.git(workspace, 'add', '.gitattributes');
  user.git(workspace, 'commit', '--quiet', '--message', 'Attributes');
  const runner = await user.runner({ workspace });
  expect((await attempt(runner, await pinned(runner), 'first', { b: '' })).changed_files).toEqual(['b']);
});

test("an attempt that hands nothing on names what it wrote, but not what the setup's files became", async () => {
  const { one, code } = await given({ a: '1', b: '1', '.gitignore': '*.log\n' });
  const checkout = await one.checkOut(code);
  write(checkout.folder, { made: '1' });
  await checkout.begin();
  write(checkout.folder, { a: '2', made: '2', new: '', 'x.log': '' });
  rmSync(join(checkout.folder, 'b'));
  expect(await checkout.written()).toEqual({ tracked: ['a', 'b'], untracked: ['new'] });
});

test('a file that is too large for a patch is named, whether it is new or has grown', async () => {
  const { one, code } = await given();
  const grow = (name, bytes) => (folder) => write(folder, { small: '', [name]: 'x'.repeat(bytes) });
  for (const name of ['dump.sql', 'a']) {
    await expect(attempt(one, code, 'first', grow(name, 30 * 1024 ** 2))).rejects.toMatchObject({
      code: 'limit.exceeded',
      message: expect.stringContaining(`The largest in it: ${name} (30.0 MiB).`),
      details: { files: [name] },
    });
  }
});

test('work that an agent leaves in a stash or on another branch is named, unless it is handed on too', async () => {
  const { user, one, code } = await given();
  const captured = await attempt(one, code, 'first', (folder) => {
    user.git(folder, 'switch', '--quiet', '--create', 'side');
    user.commit(folder, { left: '1', both: '1' });
    user.git(folder, 'switch', '--quiet', 'main');
    for (const files of [{ a: 'stashed' }, { new: 'stashed' }]) {
      write(folder, files);
      user.git(folder, 'stash', '--include-untracked');
    }
    user.commit(folder, { both: '1', kept: 'draft' });
    write(folder, { kept: 'final' });
  });
  expect(captured).toMatchObject({ changed_files: ['both', 'kept'], discarded_files: ['a', 'left', 'new'] });
});

test("the setup's lines are taken out also where the agent's stand right beside them", async () => {
  const { user, origin, one, code } = await given({ '.npmrc': 'a=1\n' });
  const [setup, work] = [{ '.npmrc': 'a=1\ntoken=secret\n' }, { '.npmrc': 'a=2\ntoken=secret\nb=1\n' }];
  const { patch } = await attempt(one, code, 'first', work, setup);
  expect(read(user.applied(origin, patch), '.npmrc')).toBe('a=2\nb=1\n');
});
