import { execSync } from 'node:child_process';
import { existsSync, readdirSync, rmSync, statSync } from 'node:fs';
import { devNull } from 'node:os';
import { join } from 'node:path';
import { historyLines } from '@synod/contracts';
import { expect, test, vi } from 'vitest';
import { Git } from '../../git.ts';
import { describeTree, folderWith, read, write } from '../../testing/folders.ts';
import { openTracker, runTask } from '../../testing/tracking.ts';

const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1', GIT_CONFIG_GLOBAL: devNull };
for (const role of ['AUTHOR', 'COMMITTER']) {
  Object.assign(env, { [`GIT_${role}_NAME`]: 'Test', [`GIT_${role}_EMAIL`]: 'test@example.com' });
}
const sh = (cwd, line) => execSync(line, { cwd, env, encoding: 'latin1', stdio: 'pipe' });
const stateOf = (folder) => sh(folder, 'git ls-files --stage -v && git status --porcelain=v2');
const COMMIT = 'git add . && git commit -qm First';

function repository(setUp = `git init -qb main && ${COMMIT}`) {
  const folder = folderWith({ a: '1\n', b: '1\n', mine: '1\n', 'src/c': '1\n', 'far/d': '1\n' });
  sh(folder, setUp);
  return folder;
}

/** A repository in which the user has staged one version of a file, and written another. */
function inUse() {
  const folder = repository();
  sh(folder, 'echo 2 > mine && git add mine && echo 3 > mine');
  return folder;
}

const taskIn = (folder, line, tracker) => runTask(folder, () => sh(folder, line), tracker);
const MERGE =
  'git commit -qam Mine && git switch -qc side && echo s > a && git commit -qam Side && git switch -q main && echo m > a && git commit -qam Main && ! git merge side';

test.each([
  ['a rename', 'true', 'git mv a moved'],
  ['staging everything', 'echo new > untracked', 'echo 2 > a && git add -A'],
  ['unstaging', 'true', 'git rm -q --cached a && git reset -q mine'],
  ['a mode', 'true', 'git update-index --chmod=+x a'],
  ['an intent to add', 'touch new', 'git add -N new'],
  [
    'staging what was only intended',
    'touch e && echo 1 > x && chmod +x x && ln -s a l && git add -N e x l && rm l',
    'git add -A',
  ],
  [
    'marks',
    'git update-index --skip-worktree a && git update-index --assume-unchanged b',
    'git update-index --no-skip-worktree a && git update-index --no-assume-unchanged b',
  ],
  ['a file that became a folder', 'true', 'git rm -q a && mkdir a && echo 1 > a/in && git add a'],
  ['odd names', String.raw`touch "$(printf 'caf\351\n*')" ':(x' && git add -N .`, 'git add -A'],
  ['resolving a merge', MERGE, 'echo both > a && git add a'],
  ['a stash', 'true', 'git stash -q'],
  ['a deleted index', 'true', 'rm .git/index'],
])('a revert puts the index back after %s', async (_, setUp, work) => {
  const folder = inUse();
  sh(folder, setUp);
  const before = stateOf(folder);
  const task = await taskIn(folder, work);
  expect(stateOf(folder)).not.toBe(before);
  expect((await task.undo()).index).toEqual(task.index_changes);
  expect(stateOf(folder)).toBe(before);
});

test.each([
  [
    'a split index',
    `git init -q && git config core.splitIndex true && git config splitIndex.maxPercentChange 0 && git config splitIndex.sharedIndexExpire now && ${COMMIT}`,
    '.',
  ],
  ['index version 4', `git init -q && git config feature.manyFiles true && ${COMMIT}`, '.'],
  ['sha256', `git init -q --object-format=sha256 && ${COMMIT}`, '.'],
  ['a sparse index', `git init -q && ${COMMIT} && git sparse-checkout set --sparse-index src`, '.'],
  ['no commit', 'git init -q && git add b', '.'],
  ['no index', 'git init -q', '.'],
  ['a linked worktree', `git init -q && ${COMMIT} && git worktree add -q linked`, 'linked'],
  ['a subfolder', `git init -q && cp a src && ${COMMIT}`, 'src'],
])('so it does with %s', async (_, setUp, way) => {
  const folder = join(repository(setUp), way);
  const before = stateOf(folder);
  const task = await taskIn(folder, 'git add a && git mv a moved && git status');
  expect(await task.undo()).toMatchObject({
    files: ['a', 'moved'],
    index: expect.arrayContaining(['moved']),
    warnings: [],
  });
  expect(stateOf(folder)).toBe(before);
});

test('a submodule and a nested repository have their own indexes restored, and their commits named', async () => {
  const folder = repository();
  sh(
    folder,
    `git -c protocol.file.allow=always submodule -q add ${repository()} lib && ${COMMIT} && git clone -q lib nested`,
  );
  const states = () =>
    ['.', 'nested']
      .map((way) => sh(join(folder, way), 'git ls-files --stage'))
      .concat(sh(folder, 'git -C lib ls-files --stage'));
  const before = states();
  const task = await taskIn(
    folder,
    'git -C lib mv a z && git -C lib commit -qm Move && git add lib && git -C nested rm -q b',
  );
  expect(task.commits).toMatchObject([{ repository: 'lib', subject: 'Move' }]);
  expect((await task.undo()).index).toEqual(['lib', 'lib/a', 'lib/z', 'nested/b']);
  expect(states()).toEqual(before);
});

test('the index outside the workspace is left, and the task says so', async () => {
  const folder = inUse();
  const task = await taskIn(join(folder, 'src'), 'echo 2 > c && git add -A');
  expect(task).toMatchObject({ index_changes: ['c'], warnings: [expect.stringContaining('../mine')] });
  await task.undo();
  expect(sh(folder, 'git status --porcelain')).toBe('M  mine\n');
});

test('after a commit, the commit stays and its undoing is staged', async () => {
  const folder = inUse();
  const before = sh(folder, 'git ls-files --stage');
  const task = await taskIn(folder, 'echo 2 > a && git rm -q b && git commit -qm Work a b');
  await task.undo();
  expect(sh(folder, 'git ls-files --stage')).toBe(before);
  expect(sh(folder, 'git log --format=%s && git status --porcelain')).toBe(
    'Work\nFirst\nM  a\nA  b\nMM mine\n',
  );
});

test('commits, branches, tags, stashes, a switch and an open merge are named, but not what was only fetched', async () => {
  const folder = repository();
  const upstream = repository(
    'git init -qb old && git add . && GIT_COMMITTER_DATE=2001-01-01T00:00:00Z git commit -qm Old',
  );
  sh(folder, 'git branch doomed && git pack-refs --all && echo 2 > b && git stash -q');
  const task = await taskIn(
    folder,
    `git fetch -q ${upstream} old:old && git branch -qD doomed && git stash drop -q && git switch -qc fix && git commit -q --allow-empty -m "Fix é" && git tag v1 && echo 3 > a && git stash -q && git merge -q --no-commit --allow-unrelated-histories old`,
  );
  expect(
    historyLines(task.commits, task.ref_changes).map((line) => line.replace(/[0-9a-f]{10}/g, 'ID')),
  ).toEqual([
    'commit ID Fix é',
    'HEAD moved from branch main to branch fix',
    'MERGE_HEAD made at ID',
    'branch doomed deleted, was ID',
    'branch fix made at ID',
    'branch old made at ID',
    'tag v1 made at ID',
    'stash made at ID',
    'stash deleted, was ID',
  ]);
});

test('the first commit of a repository that the task made is named', async () => {
  const task = await taskIn(repository('true'), `git init -qb main && ${COMMIT}`);
  expect(task).toMatchObject({ commits: [{ subject: 'First' }], index_changes: [], warnings: [] });
});

test('what was staged on other paths after the task survives', async () => {
  const folder = inUse();
  const task = await taskIn(folder, 'git mv a moved');
  sh(folder, 'echo 2 > b && touch new && git add b && git add -N new');
  await task.undo();
  expect(sh(folder, 'git status --porcelain')).toBe('M  b\nMM mine\n A new\n');
});

test.each([
  ['staged again', 'echo 2 > a && git add a', 'echo 3 > a && git add a && echo 2 > a', 'a'],
  ['only edited by the task, and staged since', 'echo 2 > a', 'git add a', 'a'],
  [
    'staged where a file comes back',
    'git rm -q --cached a',
    'git update-index --add --cacheinfo 100644,$(git rev-parse :b),a/in',
    'a/in',
  ],
])('a path that was %s is a conflict, and nothing is touched', async (_, work, since, path) => {
  const folder = inUse();
  const task = await taskIn(folder, work);
  sh(folder, since);
  const before = describeTree(folder);
  await expect(task.undo()).rejects.toMatchObject({
    code: 'revert.conflict',
    details: { conflicts: [path] },
  });
  expect(describeTree(folder)).toEqual(before);
});

test.each([
  ['unstaged', 'git restore --staged .', ' M mine\n'],
  ['committed', 'git commit -qam Keep', 'A  a\nD  moved\n'],
])(
  'what the user has %s since is no conflict, and stays so unless its file goes back',
  async (_, since, status) => {
    const folder = inUse();
    const task = await taskIn(folder, 'git mv a moved && echo 2 >> moved && git rm -qf --cached mine');
    sh(folder, `git add mine && ${since}`);
    await task.undo();
    expect(sh(folder, 'git -c status.renames=false status --porcelain')).toBe(status);
  },
);

test('an edit that the user has committed since is still reverted', async () => {
  const folder = repository();
  const task = await taskIn(folder, 'echo 2 > a');
  sh(folder, 'git commit -qam Keep');
  expect(await task.undo()).toMatchObject({ files: ['a'], index: [] });
});

test('a locked index is refused, also when it is locked at the last moment, and a dry run touches nothing', async () => {
  const folder = inUse();
  const task = await taskIn(folder, 'git mv a moved');
  const before = describeTree(folder);
  const locked = { code: 'state.conflict', message: expect.stringContaining('index.lock') };
  await expect(
    task.undo({ keep: async () => write(folder, { '.git/index.lock': 'theirs' }) }),
  ).rejects.toMatchObject(locked);
  await expect(task.undo({ dryRun: true })).rejects.toMatchObject(locked);
  expect(read(folder, '.git/index.lock')).toBe('theirs');
  rmSync(join(folder, '.git/index.lock'));
  expect((await task.undo({ dryRun: true })).index).toEqual(['a', 'moved']);
  expect(describeTree(folder)).toEqual(before);
});

test('staged content that git has pruned is not put back, as the index would be corrupt', async () => {
  const folder = inUse();
  const task = await taskIn(folder, 'git add mine && git mv a moved && git gc -q --prune=now');
  expect(await task.undo()).toMatchObject({
    index: ['a', 'moved'],
    warnings: [expect.stringContaining('mine')],
  });
  expect(sh(folder, 'git fsck && git status --porcelain')).toBe('M  mine\n');
});

test.each([
  ['ruined', 'rm .git/index && echo junk > .git/index'],
  [
    'overwritten in place',
    'cp .git/index .git/x && GIT_INDEX_FILE=.git/x git rm -q --cached b && cat .git/x > .git/index',
  ],
])('an index that was %s costs a warning, and the files can be reverted', async (_, work) => {
  const task = await taskIn(repository(), `echo 2 > a && ${work}`);
  expect(task.warnings).toEqual([expect.stringContaining('is not known')]);
  expect(await task.revert()).toEqual(['a']);
});

test("none of the repository's hooks and filters is run", async () => {
  const [folder, outside] = [inUse(), folderWith()];
  const task = await runTask(folder, () => {
    sh(folder, 'git mv a moved && git commit -qm Move && touch -d tomorrow b && git add b');
    write(folder, {
      '.git/info/attributes': '* filter=spy\n',
      '.git/spy': `#!/bin/sh\ntouch ${outside}/ran\n`,
    });
    sh(folder, 'chmod +x .git/spy && ln -s ../spy .git/hooks/post-index-change');
    sh(folder, 'git config filter.spy.clean .git/spy && git config core.fsmonitor .git/spy');
  });
  expect((await task.undo()).index).toEqual(['a', 'moved']);
  expect(existsSync(join(outside, 'ran'))).toBe(false);
});

test('a task that leaves git alone costs no more processes than outside a repository, and no copy of the index', async () => {
  const [git, stateFolder] = [new Git(env), folderWith()];
  const calls = vi.spyOn(git, 'attempt');
  const [folder, tracker] = [repository(), await openTracker({ git, stateFolder })];
  await taskIn(folder, 'echo 2 > a', tracker);
  expect(calls.mock.calls.filter(([, call]) => call?.env?.GIT_OBJECT_DIRECTORY)).toEqual([]);
  const kept = readdirSync(stateFolder, { recursive: true }).filter((path) => path.endsWith('/index'));
  expect(kept.map((path) => statSync(join(stateFolder, path)).ino)).toEqual([
    statSync(join(folder, '.git/index')).ino,
  ]);
});

test("a task's changes to git's config and hooks are named, and a revert says that it leaves them", async () => {
  const folder = repository();
  const task = await taskIn(
    folder,
    'git config core.pager ./mine && echo ./mine > .git/hooks/pre-commit && echo 2 > a',
  );
  expect(task.ignored_changes).toEqual(['.git/config', '.git/hooks/pre-commit']);
  expect((await task.undo()).warnings).toEqual([expect.stringContaining('.git/hooks/pre-commit')]);
});
