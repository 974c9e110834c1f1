import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { MissingCode } from '../workspace/failure.ts';
import { describeTree, folderWith, read, write } from '../workspace/testing/folders.ts';
import { attempt, pinned, User } from './testing/user.ts';

describe.each(['workspace', 'repo'])('of a %s', (kind) => {
  test('a branch, a tag or a short id is pinned to its commit', async () => {
    const user = new User();
    const repository = user.repository({ a: '1' });
    const first = user.git(repository, 'rev-parse', 'HEAD');
    user.git(repository, 'tag', '--annotate', '--message', 'One', 'v1');
    const runner = await user.runner({ [kind]: repository });
    const second = user.commit(repository, { a: '2' });
    expect(await runner.pin('shop', first.slice(0, 8))).toMatchObject({ commit: first, branch: undefined });
    expect(await runner.pin('shop', 'v1')).toMatchObject({ commit: first, branch: undefined });
    expect(await runner.pin('shop', 'main')).toMatchObject({ commit: second, branch: 'main' });
    const third = user.commit(repository, { a: '3' });
    expect(await runner.pin('shop')).toMatchObject({ commit: third, branch: 'main' });
  });

  test('a checkout has the tags, the branches and the remote, and no push leaves it', async () => {
    const user = new User();
    const origin = user.repository({ a: '1' });
    const main = user.git(origin, 'rev-parse', 'HEAD');
    user.git(origin, 'tag', '--annotate', '--message', 'One', 'v1');
    user.git(origin, 'switch', '--quiet', '--create', 'feature');
    user.commit(origin, { b: '1' });
    user.git(origin, 'switch', '--quiet', 'main');
    const folder = user.clone(origin, '--branch=feature');
    const runner = await user.runner(kind === 'repo' ? { repo: `file://${origin}` } : { workspace: folder });
    const code = await pinned(runner, 'feature');
    for (const repository of [origin, folder]) user.git(repository, 'tag', 'later', main);
    const before = [origin, folder].map((each) => describeTree(each));

    const checkout = await runner.checkOut(code);
    const git = (...args) => user.git(checkout.folder, ...args);
    expect(git('describe', '--tags')).toMatch(/^v1-1-g/);
    expect(git('tag')).toBe('later\nv1');
    expect(git('diff', '--name-only', 'origin/main')).toBe('b');
    expect(git('merge-base', 'HEAD', 'main')).toBe(main);
    expect(git('status', '--short', '--branch')).toBe('## feature...origin/feature');
    expect(git('symbolic-ref', 'refs/remotes/origin/HEAD')).toBe('refs/remotes/origin/main');
    expect(git('remote', 'get-url', 'origin')).toBe(`file://${origin}`);
    git('fetch');
    user.commit(checkout.folder, { c: '1' });
    for (const target of ['origin', origin, folder, `file://${origin}`])
      expect(() => git('push', target, 'HEAD:refs/heads/pushed')).toThrow('pushing-is-off');
    expect([origin, folder].map((each) => describeTree(each))).toEqual(before);
  });
});

test('a folder without a remote is the origin of its checkouts', async () => {
  const user = new User();
  const runner = await user.runner({ workspace: user.repository({ a: '1' }) });
  const { folder } = await runner.checkOut(await pinned(runner));
  expect(user.git(folder, 'diff', 'origin/main')).toBe('');
});

test("a token in a remote's address is not in the checkout", async () => {
  const user = new User();
  const workspace = user.repository({ a: '1' });
  user.git(workspace, 'remote', 'add', 'origin', 'http://me:hunter2@127.0.0.1:1/a "b".git');
  const runner = await user.runner({ workspace });
  const { folder } = await runner.checkOut(await pinned(runner));
  expect(user.git(folder, 'remote', 'get-url', 'origin')).toBe('http://127.0.0.1:1/a "b".git');
  expect(read(folder, '.git/config')).not.toContain('hunter2');
});

test.each(['nope', '--upload-pack=false', 'main:refs/heads/x', '*', '^main', 'a\0b', ''])(
  'the ref %j names no commit',
  async (ref) => {
    const user = new User();
    const runner = await user.runner({ workspace: user.clone(user.repository({ a: '1' })) });
    await expect(runner.pin('shop', ref)).rejects.toThrow('names no commit');
  },
);

test("a commit that the folder lacks comes from its remote, and the user's repository stays as it was", async () => {
  const user = new User();
  const origin = user.repository({ a: '1' });
  const workspace = user.clone(origin);
  user.commit(origin, { a: '2' });
  const code = await pinned(await user.runner({ repo: origin }));
  const before = describeTree(workspace);
  const captured = await attempt(await user.runner({ workspace }), code, 'one', { a: '3' });
  expect(captured.patch.toString()).toContain('-2');
  expect(describeTree(workspace)).toEqual(before);
});

test('a commit that was never pushed is missing, and the reason says what to do', async () => {
  const user = new User();
  const origin = user.repository({ a: '1' });
  const workspace = user.clone(origin);
  user.commit(workspace, { a: '2' });
  const code = await pinned(await user.runner({ workspace }));
  const failure = await (await user.runner({ repo: origin })).checkOut(code).catch((error) => error);
  expect(failure).toBeInstanceOf(MissingCode);
  expect(failure.message).toContain(`${code.commit} could not be fetched from ${origin}. Push it`);
});

test('a run goes on when its remote is gone', async () => {
  const user = new User();
  const repo = user.repository({ a: '1' });
  const runner = await user.runner({ repo });
  const code = await pinned(runner);
  rmSync(join(repo, '.git'), { recursive: true });
  expect(user.git((await runner.checkOut(code)).folder, 'rev-parse', 'origin/main')).toBe(code.commit);
});

test('the checkout of a shallow clone is as deep as the clone is now', async () => {
  const user = new User();
  const origin = user.repository({ a: '1' });
  user.commit(origin, { a: '2' });
  const workspace = user.clone(origin, '--depth=1');
  const runner = await user.runner({ workspace });
  const depth = async () =>
    user.git((await runner.checkOut(await pinned(runner))).folder, 'rev-list', '--count', 'HEAD');
  expect(await depth()).toBe('1');
  user.git(workspace, 'fetch', '--quiet', '--unshallow');
  expect(await depth()).toBe('2');
});

test.each([
  ['a bare clone', (user, origin) => ({ workspace: user.clone(origin, '--bare') })],
  ['a mirror', (user, origin) => ({ workspace: user.clone(origin, '--mirror') })],
  ['a clone without a checkout', (user, origin) => ({ workspace: user.clone(origin, '--no-checkout') })],
  [
    'a bundle',
    (user, origin) => {
      const repo = join(folderWith(), 'shop.bundle');
      user.git(origin, 'bundle', 'create', repo, '--all');
      return { repo };
    },
  ],
])('%s serves as a project, with nothing uncommitted', async (_kind, projectOf) => {
  const user = new User();
  const runner = await user.runner({
    ...projectOf(user, user.repository({ a: '1' })),
    uncommitted: 'include',
  });
  const code = await pinned(runner);
  expect([code.uncommitted, read((await runner.checkOut(code)).folder, 'a')]).toEqual([undefined, '1']);
});

test.runIf(process.getuid() === 0)("another user's repository serves once git trusts it", async () => {
  const user = new User();
  const workspace = user.repository({ a: '1' });
  user.addSubmodule(workspace, user.repository({ b: '1' }), 'lib');
  write(workspace, { 'lib/b': '2' });
  execFileSync('chown', ['-R', '4242', workspace]);
  const runner = await user.runner({ workspace, uncommitted: 'include' });
  await expect(runner.pin('shop')).rejects.toThrow(/dubious ownership.*safe\.directory/s);
  user.configure(`[safe]\ndirectory = ${workspace}\n`);
  expect(read((await runner.checkOut(await pinned(runner))).folder, 'lib/b')).toBe('2');
});

test.each([
  ['does not exist', () => ({ workspace: join(folderWith(), 'typo') }), /typo does not exist. Create it/],
  ['is no repository', () => ({ workspace: folderWith() }), /not in a git repository. Run `git init`/],
  [
    'cannot be cloned',
    () => ({ repo: join(folderWith(), 'typo') }),
    /could not be cloned. Check the address/,
  ],
  [
    'has no commit',
    (user) => {
      const workspace = folderWith();
      user.git(workspace, 'init', '--quiet');
      return { workspace };
    },
    /no commit at HEAD.*Make a first commit/,
  ],
  [
    'has a broken config',
    (user) => {
      const workspace = user.repository({});
      write(workspace, { '.git/config': '[core' });
      return { workspace };
    },
    /git cannot open the repository.*bad config line/,
  ],
])('a project that %s is refused with the cause and the cure', async (_fault, projectOf, message) => {
  const user = new User();
  await expect((await user.runner(projectOf(user))).pin('shop')).rejects.toThrow(message);
});
