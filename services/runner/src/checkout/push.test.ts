import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Git } from '../workspace/git.ts';
import { folderWith, read, write } from '../workspace/testing/folders.ts';
import { Workspaces } from '../workspace/workspaces.ts';
import { Checkouts } from './checkouts.ts';
import { protectedAmong } from './protected-paths.ts';
import { signingProblem } from './signing.ts';
import { attempt, LFS_ATTRIBUTES, User } from './testing/user.ts';

const BRANCH = 'synod/run_1';
const author = { name: 'Upgrades', email: 'upgrades@example.com' };

/** A run on `acme/shop`, whose forge is a bare repository. It keeps what the orchestrator would. */
async function given(
  files = {},
  { cacheBytes = undefined, project = (_clone) => ({}), prepare = (_user, _folder) => {} } = {},
) {
  const user = new User();
  const source = user.repository({ 'a.txt': 'a\n', ...files });
  prepare(user, source);
  const bare = user.clone(source, '--bare');
  const clone = user.clone(source);
  user.git(clone, 'remote', 'set-url', 'origin', `file://${bare}`);
  const [stateFolder, git] = [folderWith(), new Git(user.environment)];
  const projects = { 'acme/*': { connection: 'corp', ...project(clone) } };
  const workspaces = new Workspaces({ git, projects, allowed: [], stateFolder });
  const runner = await Checkouts.open({ git, workspaces, stateFolder, cacheBytes, ownPaths: [] });
  const forge = { url: `file://${bare}`, username: 'synod', password: 'secret', expires_at_ms: null };
  const pin = await runner.pin('acme/shop', 'HEAD', undefined, forge);
  let items = 0;
  const run = {
    user,
    bare,
    runner,
    forge,
    stateFolder,
    code: { project: 'acme/shop', forge, changeSets: [], ...pin },
    pushed: undefined,
    onForge: (...args) => user.git(bare, ...args),
    log: () => run.onForge('log', '--format=%s', '--first-parent', `main..${BRANCH}`).split('\n'),
    async write(work) {
      run.code.changeSets.push(await attempt(runner, run.code, `set-${++items}`, work));
    },
    /** An attempt whose result nobody hears. */
    tryPush: (more = {}) =>
      runner.push(run.code, {
        ...{ branch: BRANCH, base: 'main', message: `Pass ${items}`, allow_paths: [], approved: false },
        ...{ run_id: 'run_1', work_item_id: `work_${items}`, pushed: run.pushed, author, ...more },
      }),
    async push(more = {}) {
      const result = await run.tryPush(more);
      const change_sets = run.code.changeSets.map(({ id }) => id);
      run.pushed = {
        name: BRANCH,
        base: 'main',
        head: result.head_sha,
        commit: result.head_sha,
        change_sets,
      };
      return result;
    },
    person(branch, changed, from = branch) {
      user.git(clone, 'fetch', '--quiet');
      user.git(clone, 'checkout', '--quiet', '-B', branch, `origin/${from}`);
      const commit = user.commit(clone, changed);
      user.git(clone, 'push', '--quiet', 'origin', branch);
      return commit;
    },
    async follow(ref) {
      const followed = await runner.follow(run.code, run.pushed, ref);
      const { onto, head, merge } = followed;
      run.code = { ...run.code, ...onto, changeSets: merge ? [{ id: 'root', parents: [], ...merge }] : [] };
      run.pushed = { ...run.pushed, head, commit: head, change_sets: merge ? ['root'] : [] };
      return followed;
    },
  };
  return run;
}

const hook = (run, script) => {
  write(run.bare, { 'hooks/pre-receive': `#!/bin/sh\n${script}\n` });
  chmodSync(join(run.bare, 'hooks/pre-receive'), 0o755);
};

test('each pass adds one commit, however often it is tried, and no change makes no branch', async () => {
  const run = await given();
  expect(await run.tryPush()).toEqual({ head_sha: null, is_ahead: false });
  await run.write({ 'a.txt': 'one\n' });
  const [first, rival] = await Promise.all([
    run.tryPush(),
    run.tryPush({ author: { ...author, name: 'Rival' } }),
  ]);
  expect([rival, await run.push(), await run.tryPush({ work_item_id: 'work_retried' })]).toEqual([
    first,
    first,
    first,
  ]);
  await run.write({ 'a.txt': 'two\n' });
  await run.push();
  expect(run.log()).toEqual(['Pass 2', 'Pass 1']);
  expect(run.onForge('log', '-1', '--format=%an %ce', BRANCH)).toBe('Upgrades upgrades@example.com');
});

test("a push builds on a person's commit, unless the two clash", async () => {
  const run = await given();
  await run.write({ 'a.txt': 'one\n' });
  await run.push();
  const theirs = run.person(BRANCH, { 'b.txt': 'theirs\n' });
  await run.write({ 'a.txt': 'two\n' });
  expect(await run.tryPush()).toMatchObject({ is_ahead: true });
  expect(run.onForge('rev-parse', `${BRANCH}^`)).toBe(theirs);
  expect(run.onForge('show', `${BRANCH}:a.txt`, `${BRANCH}:b.txt`)).toBe('two\ntheirs');

  const last = run.person(BRANCH, { 'a.txt': 'mine\n' });
  expect(await run.tryPush()).toEqual({ head_sha: last, is_ahead: true });
  await run.write({ 'a.txt': 'three\n' });
  await expect(run.tryPush()).rejects.toMatchObject({
    code: 'workspace.conflict',
    details: { files: ['a.txt'] },
  });
  expect(run.onForge('rev-parse', BRANCH)).toBe(last);
});

test('what a person has undone on the branch stays undone', async () => {
  const run = await given();
  await run.write({ 'a.txt': 'one\n', 'b.txt': 'b\n' });
  await run.push();
  const theirs = run.person(BRANCH, { 'a.txt': 'a\n' });
  const { onto, carried } = await run.follow(BRANCH);
  expect([onto.commit, onto.branch, carried[0].patch.length]).toEqual([theirs, BRANCH, 0]);
  await run.write({ 'b.txt': 'more\n' });
  await run.push();
  expect(run.onForge('diff', '--name-only', 'main', BRANCH)).toBe('b.txt');
});

test('a conflict is merged with markers, which are not pushed, and what the base did to CI is no change', async () => {
  const run = await given();
  await run.write({ 'a.txt': 'ours\n' });
  const { head_sha } = await run.push();
  const main = run.person('main', { 'a.txt': 'theirs\n', '.github/ci.yml': 'new\n' });
  expect((await run.follow('main')).merge.clashes).toEqual(['a.txt']);
  await expect(run.tryPush({ work_item_id: 'work_early' })).rejects.toMatchObject({
    code: 'workspace.conflict',
    details: { files: ['a.txt'] },
  });
  await run.write((folder) => {
    expect(read(folder, 'a.txt')).toMatch(/^<{7} \w+\nours\n={7}\ntheirs\n>{7}/);
    write(folder, { 'a.txt': 'both\n' });
  });
  await run.push();
  expect(run.onForge('log', '-1', '--format=%P', BRANCH)).toBe(`${head_sha} ${main}`);
  expect(run.onForge('diff', '--name-only', 'main', BRANCH)).toBe('a.txt');
});

test("another's branch, a missing base and a forge's refusal each have their code", async () => {
  const run = await given();
  await run.write({ 'a.txt': 'one\n' });
  run.person('theirs', { 'b.txt': 'b\n' }, 'main');
  run.onForge('branch', 'fresh', 'main');
  for (const branch of ['theirs', 'fresh'])
    await expect(run.tryPush({ branch })).rejects.toMatchObject({ code: 'pull_request.branch_taken' });
  await expect(run.tryPush({ base: 'gone' })).rejects.toMatchObject({ code: 'forge.not_found' });
  hook(run, 'echo Commits must be signed.; exit 1');
  await expect(run.tryPush()).rejects.toMatchObject({
    code: 'forge.refused',
    message: expect.stringContaining('must be signed'),
  });
});

test("CI's files are pushed only if they are allowed or approved", async () => {
  const run = await given();
  await run.write({ '.github/workflows/ci.yml': 'x\n', 'docs/CODEOWNERS': '* @me\n' });
  await expect(run.tryPush({ allow_paths: ['.github/'] })).rejects.toMatchObject({
    code: 'pull_request.protected_path',
    details: { files: ['docs/CODEOWNERS'] },
  });
  expect(run.onForge('branch', '--list', BRANCH)).toBe('');
  await run.push({ approved: true });
  await run.write({ 'a.txt': 'one\n' });
  await run.push();
  expect(run.log()).toHaveLength(2);
});

test("so are those in a folder's commits that the forge has never seen", async () => {
  const project = (clone) => {
    new User().commit(clone, { '.gitlab-ci.yml': 'x\n' });
    return { workspace: clone };
  };
  const run = await given({}, { project });
  await run.write({ 'a.txt': 'one\n' });
  await expect(run.tryPush()).rejects.toMatchObject({ details: { files: ['.gitlab-ci.yml'] } });
  await run.push({ allow_paths: ['*.yml'] });
  expect(run.log()).toEqual(['Pass 1', 'Change']);
});

test.each([
  ['.github', true],
  ['.GitHub/workflows/a.yml', true],
  ['.forgejo/workflows/a.yml', true],
  ['.gitea/CODEOWNERS', true],
  ['.github/dependabot.yml', false],
  ['.githubby/a.yml', false],
  ['src/.github/a.yml', false],
])('%s is protected: %s', (path, is) => {
  expect(protectedAmong([path], ['.github/dependabot.yml'])).toHaveLength(Number(is));
});

test('a commit is signed with the configured key, and a key that cannot sign is named', async () => {
  const [run, keys] = [await given(), folderWith()];
  const signing_key = join(keys, 'key');
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', signing_key]);
  write(keys, { signers: `${author.email} ${read(keys, 'key.pub')}` });
  await run.write({ 'a.txt': 'one\n' });
  await run.push({ author: { ...author, signing_key } });
  const signers = `gpg.ssh.allowedSignersFile=${join(keys, 'signers')}`;
  expect(run.onForge('-c', signers, 'log', '-1', '--format=%G?', BRANCH)).toBe('G');
  expect(await signingProblem({ ...author, signing_key }, process.env)).toBeUndefined();
  expect(await signingProblem({ ...author, signing_key: `${signing_key}.pub` }, process.env)).toContain(
    'private SSH key',
  );
});

test('an LFS file is pushed as a pointer, and its content goes to the forge', async () => {
  const run = await given({ '.gitattributes': LFS_ATTRIBUTES });
  await run.write({ 'new.bin': 'new\0' });
  await run.push();
  expect(run.onForge('show', `${BRANCH}:new.bin`)).toMatch(/^version https:\/\/git-lfs/);
  expect(read(run.user.clone(run.bare, '--branch', BRANCH), 'new.bin')).toBe('new\0');
});

const withSubmodule = {
  prepare: (user, folder) => user.addSubmodule(folder, user.repository({ 'b.txt': 'b\n' }), 'lib'),
};

test('a submodule stays a link, and a change inside it is refused whole and stays with the run', async () => {
  const run = await given({}, withSubmodule);
  await run.write({ 'a.txt': 'one\n' });
  const { head_sha } = await run.push();
  expect(run.onForge('diff', '--name-only', 'main', BRANCH)).toBe('a.txt');
  await run.write({ 'a.txt': 'two\n', 'lib/b.txt': 'changed\n' });
  await expect(run.tryPush()).rejects.toMatchObject({
    code: 'workspace.conflict',
    message: expect.stringMatching(/changed files in the submodule lib.*nothing was pushed/),
    details: { submodules: ['lib'] },
  });
  expect(run.onForge('rev-parse', BRANCH)).toBe(head_sha);
  expect((await run.runner.join(run.code)).patch.toString()).toMatch(/^\+two$.*^\+changed$/ms);
});

test.each([
  ['moved', (user, folder) => user.git(folder, 'mv', 'lib', 'new')],
  ['added', (user, folder) => user.git(folder, 'submodule', 'add', user.repository({ c: 'c' }), 'new')],
])('a submodule that is %s is not pushed as plain files', async (_how, change) => {
  const run = await given({}, withSubmodule);
  await run.write((folder) => void change(run.user, folder));
  await expect(run.tryPush()).rejects.toMatchObject({ details: { submodules: ['new'] } });
  expect(run.onForge('branch', '--list', BRANCH)).toBe('');
});

test('past cache_bytes a mirror is evicted, but never while it is in use, and the run goes on', async () => {
  const run = await given({}, { cacheBytes: 1 });
  const { runner, forge } = run;
  const cache = join(run.stateFolder, 'cache');
  await runner.holding('acme/shop', forge, async () => {
    await runner.holding('acme/other', forge, () => runner.pin('acme/other', 'HEAD', undefined, forge));
    expect(readdirSync(cache).map((key) => existsSync(join(cache, key, 'mirror/objects')))).toEqual([true]);
    await run.write({ 'a.txt': 'one\n' });
  });
  expect(readdirSync(cache)).toEqual([]);
  await runner.holding('acme/shop', forge, () => run.push());
  expect(run.log()).toEqual(['Pass 1']);
});
