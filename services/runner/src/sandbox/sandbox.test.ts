import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { sandboxConfig, unenforcedHosts } from './config.ts';
import { refusedPathsIn } from './denials.ts';
import { layOut } from './layout.ts';
import { Sandbox } from './sandbox.ts';
import { endpointsOf } from './vendors.ts';

/** A text that starts with `->` makes a link. */
function homeWith(files) {
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'synod-sandbox-')));
  onTestFinished(() => rmSync(home, { recursive: true }));
  for (const [name, text] of Object.entries<string>({ 'work/a': '', '.synod/token': '', ...files })) {
    mkdirSync(dirname(join(home, name)), { recursive: true });
    if (text.startsWith('->')) symlinkSync(join(home, text.slice(2)), join(home, name));
    else writeFileSync(join(home, name), text, { mode: 0o755 });
  }
  return home;
}

/** Gives the access to a path in the home folder. */
function laidOut(home, { policy = {}, place = {}, needs = {}, environment = {} }) {
  const mounts = layOut({
    guarded: { home, secrets: [join(home, '.synod')], programs: [] },
    policy: sandboxConfig.parse({ mode: 'strict', ...policy }),
    place: { folder: join(home, 'work'), isWritable: true, ...place },
    needs,
    environment: { HOME: home, ...environment },
    scratchFolder: join(home, '.synod'),
  });
  return (name) => mounts.accessAt(join(home, name));
}

test('strict shows the toolchains on PATH, and not the credentials beside them', () => {
  const shown = [
    '.nvm/v20/bin/node',
    '.nvm/v20/lib/npm',
    '.rustup/rustc',
    '.local/share/tool/1.0',
    'bin/mine',
  ];
  const kept = ['.cargo/credentials.toml', '.local/share/keyrings/login', 'lib/notes', '.npmrc'];
  const files = Object.fromEntries([...shown, ...kept, '.cargo/bin/cargo'].map((name) => [name, '']));
  const home = homeWith({ ...files, '.local/bin/tool': '->.local/share/tool/1.0' });
  const PATH = ['.nvm/v20/bin', '.cargo/bin', '.local/bin', 'bin', '.', '..'].map((name) => join(home, name));
  const accessTo = laidOut(home, { environment: { PATH: PATH.join(':') } });
  expect(shown.map(accessTo)).toEqual(shown.map(() => 'read'));
  expect(kept.map(accessTo)).toEqual(kept.map(() => 'private'));
});

test.each(['basic', 'strict'])(
  'under %s no allowance shows a secret, or opens a read-only workspace',
  (mode) => {
    const home = homeWith({ link: '->.synod' });
    const paths = ['.', '.synod', 'link/token', 'work/build'].map((name) => join(home, name));
    const policy = { mode, allow_read: paths, allow_write: paths };
    const accessTo = laidOut(home, { policy, place: { isWritable: false } });
    expect(['.synod/token', 'work/build', 'other'].map(accessTo)).toEqual(['hidden', 'read', 'write']);
  },
);

test('a link that an agent left in its state or its repository shows the next one nothing', () => {
  const links = {
    '.claude/hooks': '->.ssh',
    'work/.git/hooks': '->.ssh',
    'work/.git/info/exclude': '->.ssh/key',
  };
  const home = homeWith({ '.ssh/key': '', 'work/.git/HEAD': '', ...links });
  const accessTo = laidOut(home, { needs: { vendor: 'anthropic' } });
  const paths = ['.ssh/key', '.claude/projects', '.claude/settings.json', '.codex'];
  expect(paths.map(accessTo)).toEqual(['private', 'write', 'read', 'private']);
});

test('a workspace in a folder named worktrees cannot pass the folder above for its repository', () => {
  const home = homeWith({ 'code/worktrees/mine/.git': 'gitdir: .', 'code/worktrees/mine/gitdir': '.git' });
  expect(laidOut(home, { place: { folder: join(home, 'code/worktrees/mine') } })('code/other')).toBe(
    'private',
  );
});

test("a project's mode holds in all of its folder and never loosens the runner's, and Synod's data is no workspace", async () => {
  const home = homeWith({ 'work/inner/a': '', 'loose/a': '' });
  const [basic, strict, off] = ['basic', 'strict', 'off'].map((mode) => ({
    sandbox: sandboxConfig.parse(mode),
  }));
  const sandbox = new Sandbox({
    settings: { ...basic, contained: false, projects: { work: strict, loose: off } },
    check: { mode: 'basic', command: ['bwrap'] },
    host: { variables: {}, secrets: [] },
    guarded: { home, secrets: [join(home, '.synod')], programs: [] },
    scratchFolder: home,
    folderOf: (project) => join(home, project),
  });
  const cellIn = (name) => sandbox.cell({ folder: join(home, name), isWritable: true });
  expect(['work/inner', 'loose'].map((name) => cellIn(name).mode)).toEqual(['strict', 'basic']);
  const plan = { command: ['true'], folder: home, environment: {} };
  await expect(cellIn('.synod').confinement()(plan)).rejects.toThrow("holds Synod's own data");
});

test("a key is meant for one endpoint, which the CLI's own settings may name", () => {
  const config =
    'model_provider = "ours"\n[model_providers.ours]\nbase_url = "https://ours.test/v1"\nenv_key = "OURS"';
  const [HOME, broken] = [
    homeWith({ '.codex/config.toml': config }),
    homeWith({ '.codex/config.toml': '= [' }),
  ];
  const shown = (vendor, variables) =>
    endpointsOf(vendor, variables).map(({ url, keys }) => [url.host, ...keys]);
  expect(shown('openai', { HOME, OURS: 'one' })).toEqual([['ours.test', 'one']]);
  expect(shown('openai', { HOME: broken, CODEX_API_KEY: 'one' })).toEqual([['api.openai.com', 'one']]);
  expect(shown('openai', { HOME: broken }).flat()).toContain('chatgpt.com');
  expect(shown(undefined, { HOME, XAI_API_KEY: 'one', ANTHROPIC_BASE_URL: 'not an address' })).toEqual([
    ['api.x.ai', 'one'],
  ]);
});

test.each([
  ["Error: EROFS: read-only file system, open '/etc/a b'", '/etc/a b'],
  ["touch: cannot touch '/etc/a': Read-only file system", '/etc/a'],
  ['mkdir: cannot create directory ‘/opt/a’: Read-only file system', '/opt/a'],
  ['/bin/sh: 1: cannot create /etc/a: Read-only file system', '/etc/a'],
  ["OSError: [Errno 30] Read-only file system: '/usr/lib/a'", '/usr/lib/a'],
  [JSON.stringify({ content: 'bash: line 1: /etc/a: Read-only file system\n' }), '/etc/a'],
  ['bash: a/b: Read-only file system', undefined],
])('the path in %s is %s', (text, path) => {
  expect(refusedPathsIn(text)).toEqual(path ? [path] : []);
});

test.each([
  '*',
  'https://example.com',
  'example.com/path',
  'example.com:0',
  'example.com:99999',
  'a.*.com',
  '',
])('%j is no allowed host', (host) => {
  expect(sandboxConfig.safeParse({ allow_hosts: [host] }).error.issues[0].message).toContain(
    'expected a host',
  );
});

test('what is neither a mode nor a map is told the modes', () => {
  expect(sandboxConfig.safeParse(false).error.issues[0].message).toContain('off, basic, strict');
});

const hosts = { allow_hosts: ['example.com'] };
test.each([
  [{}, {}, []],
  [hosts, {}, ['sandbox']],
  [{ ...hosts, mode: 'off' }, hosts, ['sandbox', 'projects.shop.sandbox']],
  [{ ...hosts, mode: 'strict' }, hosts, []],
  [hosts, { ...hosts, mode: 'strict' }, []],
])('with %j and a project with %j, the hosts of %j limit nothing', (runner, project, paths) => {
  const projects = { shop: { sandbox: sandboxConfig.parse(project) }, docs: {} };
  const found = unenforcedHosts({ sandbox: sandboxConfig.parse(runner), projects });
  expect(found.map(({ message }) => message.split('.allow_hosts')[0])).toEqual(paths);
});
