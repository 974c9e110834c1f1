import { expect, test } from 'vitest';
import { isPatch, readPatch } from './patch.ts';

const gitPatch = (name, ...lines) =>
  [
    `diff --git a/${name} b/${name}`,
    'index 1..2 100644',
    `--- a/${name}`,
    `+++ b/${name}`,
    ...lines,
    '',
  ].join('\n');

test('lines are numbered on both sides', () => {
  expect(readPatch(gitPatch('a b.ts', '@@ -4,2 +7,2 @@', ' same', '-old', '+new'))).toEqual([
    {
      name: 'a b.ts',
      added: 1,
      removed: 1,
      omitted: 0,
      lines: [
        { kind: 'note', text: '@@ -4,2 +7,2 @@' },
        { kind: 'same', text: 'same', before: 4, after: 7 },
        { kind: 'removed', text: 'old', before: 5 },
        { kind: 'added', text: 'new', after: 8 },
      ],
    },
  ]);
});

test('a changed line that looks like a header stays in its file', () => {
  const files = readPatch(gitPatch('a', '@@ -1 +1 @@', '--- a/other', '+++ b/other') + gitPatch('b'));
  expect(files.map(({ name }) => name)).toEqual(['a', 'b']);
  expect(files[0].lines.map(({ kind }) => kind)).toEqual(['note', 'removed', 'added']);
});

test('a file has the name that git would write to', () => {
  const patch = gitPatch('README.md', '@@ -0,0 +1 @@', '+x').replace('+++ b/README.md', '+++ b/deploy.sh');
  expect(readPatch(patch)[0].name).toBe('deploy.sh');
});

test('modes and lines past a hunk are shown, and binary data is not', () => {
  const binary =
    'diff --git a/p b/p\nnew file mode 100755\nGIT binary patch\nliteral 3\nKcmZQzWMT#Y01f~L\n\n';
  const notes = readPatch(binary + gitPatch('a', '@@ -0,0 +1 @@', '+x', '+smuggled')).map(({ lines }) =>
    lines.filter(({ kind }) => kind === 'note').map(({ text }) => text),
  );
  expect(notes).toEqual([
    ['new file mode 100755', 'GIT binary patch'],
    ['@@ -0,0 +1 @@', '+smuggled'],
  ]);
});

test('only text that starts as a patch is taken for one', () => {
  const texts = [gitPatch('a'), '--- a\n+++ b\n@@ -1 +1 @@', '--- a heading ---', `See:\n${gitPatch('a')}`];
  expect(texts.map(isPatch)).toEqual([true, true, false, false]);
});

test.each([
  [String.raw`diff --git "a/r\303\251sum\303\251.md" "b/r\303\251sum\303\251.md"`, 'résumé.md'],
  [String.raw`diff --git "a/say \"hi\"\\303" "b/say \"hi\"\\303"`, String.raw`say "hi"\303`],
  [String.raw`diff --git a/old "b/\360\237\216\211"`, '🎉'],
  ['diff --git a/plan b/notes b/plan b/notes', 'plan b/notes'],
  ['diff --git a/a/b b/a/b\n--- a/a/b\t\n+++ /dev/null', 'a/b'],
])('%s names %s', (header, name) => expect(readPatch(header)[0].name).toBe(name));

test('a huge file is counted whole, and hides no file after it', () => {
  const huge = gitPatch('lock', '@@ -0,0 +1,30000 @@', '+x\n'.repeat(30_000).trim());
  expect(readPatch(huge + gitPatch('src.js', '@@ -1 +1 @@', '-a', '+b'))).toMatchObject([
    { name: 'lock', added: 30_000, omitted: 10_001 },
    { name: 'src.js', added: 1, removed: 1, omitted: 0 },
  ]);
});

test('a file that its runner cut short keeps its true counts', () => {
  const cut = gitPatch('lock', '@@ -1,4 +1,9 @@', '-a', '\\ Left out: 9 added, 3 removed');
  expect(readPatch(cut + gitPatch('src.js', '@@ -0,0 +1 @@', '+b'))).toMatchObject([
    { added: 9, removed: 4 },
    { name: 'src.js', added: 1, removed: 0 },
  ]);
});
