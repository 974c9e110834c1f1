import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { fuzzing } from '@synod/tests/fuzz';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { folderWith, write } from '../workspace/testing/folders.ts';
import { attempt, filesOf, LFS_ATTRIBUTES, pinned, User } from './testing/user.ts';

const IGNORED = '*.local\n';
const cloned =
  (...options) =>
  (user, origin) =>
    user.clone(origin, '--recurse-submodules', ...options);
const andThen =
  (layOut, ...args) =>
  (user, origin) => {
    const folder = layOut(user, origin);
    user.git(folder, ...args);
    return folder;
  };

/** The ways to get a folder of a repository. */
const layouts = {
  'a clone': cloned(),
  'a shallow clone with a remote of another name': andThen(
    cloned('--depth=1'),
    'remote',
    'rename',
    'origin',
    'up',
  ),
  'a sparse clone without blobs': andThen(
    cloned('--filter=blob:none'),
    ...['sparse-checkout', 'set', '--sparse-index', '--skip-checks', 'app', 'lib', 'new'],
  ),
  'a detached clone without trees': andThen(
    cloned('--filter=tree:0', '--single-branch'),
    'switch',
    '--detach',
  ),
  'a clone that borrows its objects, with a split index': (user, origin) =>
    andThen(cloned(`--reference-if-able=${origin}`), 'update-index', '--split-index')(user, origin),
  'a clone with its git directory elsewhere': (user, origin) =>
    cloned(`--separate-git-dir=${join(folderWith(), 'git dir')}`)(user, origin),
  'a linked worktree of a bare clone': (user, origin) => {
    const folder = join(folderWith(), 'work tree');
    user.git(user.clone(origin, '--bare'), 'worktree', 'add', '--quiet', '-b', 'side', folder);
    user.git(folder, 'submodule', 'update', '--quiet', '--init', '--recursive');
    return folder;
  },
};

/** The ways to have `IGNORED` ignored in the user's repositories. */
const ignoreFiles = {
  gitignore: () => {},
  global: (user) => write(user.home, { '.config/git/ignore': IGNORED }),
  configured: (user) =>
    user.configure(`[core]\nexcludesFile = ${join(folderWith({ mine: IGNORED }), 'mine')}\n`),
  exclude: (user, folders) => {
    for (const folder of folders) {
      const file = user.git(folder, 'rev-parse', '--path-format=absolute', '--git-path', 'info/exclude');
      write(dirname(file), { exclude: IGNORED });
    }
  },
};

const FOLDERS = ['app', 'app/src', 'lib', 'lib/deep', 'new', 'new/a'];
const NAMES = ['a', 'b', 'src', 'x.bin', 'é "q" *.md'];
const path = fc.tuple(fc.constantFrom(...FOLDERS), fc.constantFrom(...NAMES)).map((parts) => parts.join('/'));
const content = fc.constantFrom('', 'one\n', 'one\ntwo \r\nno end', '\0\xff', '1\n2\nchanged\n');
const edit = fc.oneof(
  { weight: 4, arbitrary: fc.record({ kind: fc.constant('write'), path, content }) },
  {
    weight: 4,
    arbitrary: fc.record({
      kind: fc.constantFrom('remove', 'chmod', 'link', 'move', 'nest', 'ignore', 'commit'),
      path,
    }),
  },
);
const edits = fc.array(edit, { minLength: 3, maxLength: 8 });
/**
 * An LFS file that was never pushed is only on the user's machine. And where the user keeps what git does not see,
 * a step may not put a file in the folder's place.
 */
const suitsTheUser = ({ kind, path }) =>
  kind !== 'commit' && !path.endsWith('.bin') && !(/ignore|nest/.test(kind) && dirname(path).includes('/'));
const scene = fc.record({
  format: fc.constantFrom('sha1', 'sha256'),
  submodules: fc.constantFrom(0, 1, 2),
  isRelative: fc.boolean(),
  hasLfs: fc.boolean(),
  ignoreFile: fc.constantFrom(...Object.keys(ignoreFiles)),
  uncommitted: edits.map((all) => all.filter(suitsTheUser)),
  first: edits,
  second: edits,
});

function makeOrigin(user, { format, submodules, isRelative, hasLfs, ignoreFile }) {
  const rules = {
    ...(hasLfs && { '.gitattributes': LFS_ATTRIBUTES }),
    ...(ignoreFile === 'gitignore' && { '.gitignore': IGNORED }),
  };
  const make = (files) => user.repository({ ...rules, ...files }, `--object-format=${format}`);
  const address = (folder) => (isRelative ? `../${basename(folder)}` : `file://${folder}`);
  const origin = make({ 'app/a': 'old\n', 'app/x.bin': 'old\0', 'far/away': 'old\n' });
  user.git(origin, 'tag', '--annotate', '--message', 'One', 'v1');
  user.commit(origin, { 'app/a': '1\n2\n3\n', 'app/src/b': '1\n', 'app/x.bin': 'big\0', 'far/away': '1\n' });
  if (submodules === 0) return origin;
  const lib = make({ a: '1\n2\n3\n', 'x.bin': 'lib\0', kept: '' });
  if (submodules === 2) user.addSubmodule(lib, address(make({ b: '1\n', kept: '' })), 'deep');
  user.addSubmodule(origin, address(lib), 'lib');
  return origin;
}

/** `isDirect` leaves out what no clone would get: ignored files, and what only git keeps. */
function play(user, top, all, isDirect = false) {
  for (const { kind, path, content } of all) {
    const [at, folder] = [join(top, path), join(top, dirname(path))];
    for (const above of [dirname(folder), folder]) {
      if (lstatSync(above, { throwIfNoEntry: false })?.isDirectory() === false) rmSync(above);
      mkdirSync(above, { recursive: true });
    }
    const isFile = lstatSync(at, { throwIfNoEntry: false })?.isFile();
    if (/remove|link/.test(kind) || (kind === 'write' && !isFile))
      rmSync(at, { recursive: true, force: true });
    if (kind === 'write') writeFileSync(at, content, 'latin1');
    if (kind === 'link') symlinkSync('nowhere', at);
    if (kind === 'chmod' && isFile) chmodSync(at, 0o755);
    if (kind === 'move' && isFile) renameSync(at, join(folder, `moved ${basename(at)}`));
    if (isDirect) continue;
    if (kind === 'ignore') writeFileSync(join(folder, 'secret.local'), 'secret');
    if (kind === 'nest' && path.startsWith('new') && !existsSync(join(folder, '.git')))
      user.git(folder, 'init', '--quiet');
    if (kind === 'commit')
      user.git(folder, 'commit', '--quiet', '--all', '--allow-empty', '--message', 'Mine');
  }
}

test.each(Object.keys(layouts))(
  'edits to %s pass through two runners as if made directly',
  async (layout) => {
    const { seed, numRuns } = fuzzing(1);
    const property = fc.asyncProperty(scene, async (drawn) => {
      const user = new User();
      const origin = makeOrigin(user, drawn);
      const [direct, folder] = [cloned()(user, origin), layouts[layout](user, origin)];
      const repositories = ['', 'lib', 'lib/deep']
        .slice(0, drawn.submodules + 1)
        .map((part) => join(folder, part));
      ignoreFiles[drawn.ignoreFile](user, repositories);
      // The other runner has no way to know of the user's `.git/info/exclude`.
      const second = drawn.second.filter(({ kind }) => kind !== 'ignore' || drawn.ignoreFile !== 'exclude');
      play(user, direct, [...drawn.uncommitted, ...drawn.first, ...second], true);
      play(user, folder, drawn.uncommitted);
      const isSparse = !existsSync(join(folder, 'far'));

      const one = await user.runner({ workspace: folder, uncommitted: 'include' });
      const other = await user.runner({ repo: `file://${origin}` });
      const code = await pinned(one);
      code.changeSets.push(await attempt(one, code, 'first', (top) => play(user, top, drawn.first)));
      const last = await attempt(other, code, 'second', (top) => play(user, top, second));
      code.changeSets.push(last);
      const { 'far/away': far, ...near } = filesOf(direct);
      const checkout = await one.checkOut(code);
      expect(filesOf(checkout.folder)).toEqual({ ...near, 'far/away': far });
      expect(user.git(checkout.folder, 'tag')).toBe(user.git(folder, 'tag'));

      await user.apply(folder, code, last.whole.patch, undefined, true);
      const applied = Object.entries(filesOf(folder)).filter(([name]) => !name.endsWith('.local'));
      expect(Object.fromEntries(applied)).toEqual(isSparse ? near : { ...near, 'far/away': far });
    });
    const ownSeed = seed * 100 + Object.keys(layouts).indexOf(layout);
    await fc.assert(property, { seed: ownSeed, numRuns, endOnFailure: true, unbiased: true });
  },
);
