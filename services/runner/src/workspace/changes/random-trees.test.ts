import { chmodSync, lstatSync, mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ancestorsOf, onDisk, shown, toRaw } from '../paths.ts';
import { describeTree, folderWith, userGit } from '../testing/folders.ts';
import { openTracker, runTask } from '../testing/tracking.ts';

const oddNames = [
  'with space',
  '-rf',
  'line\nbreak',
  'tab\t"quote"\\',
  ':(glob)*',
  'git~1',
  toRaw('日本'),
  '\xff\xfe',
];
const name = fc.oneof(fc.constantFrom('a', 'b.txt', 'nested'), fc.constantFrom(...oddNames));
const path = fc
  .array(name, { minLength: 1, maxLength: 3 })
  .map((names) => names.join('/'))
  .filter((path) => path !== 'nested');
const content = fc.oneof(
  fc.uint8Array({ maxLength: 200 }),
  fc.array(fc.constantFrom('one\r\n', 'two\n', '$Id$\r', 'no end')).map((lines) => lines.join('')),
);
const mode = fc.constantFrom(0o644, 0o755, 0o600, 0o444, 0o640);
const existing = fc.nat();
const edit = fc.oneof(
  { weight: 3, arbitrary: fc.record({ write: path, content, mode }) },
  fc.record({ link: path, target: fc.oneof(path, fc.constantFrom('..', '../outside', '.')) }),
  fc.record({ folder: path }),
  fc.record({ overwrite: existing, content }),
  fc.record({ chmod: existing, mode }),
  fc.record({ remove: existing }),
  fc.record({ move: existing, to: path }),
);

/** Empties a path, and makes real folders of all above it. */
function makeRoom(root, path) {
  for (const folder of ancestorsOf(path).map((folder) => onDisk(root, folder))) {
    if (lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) continue;
    rmSync(folder, { force: true });
    mkdirSync(folder);
  }
  rmSync(onDisk(root, path), { force: true, recursive: true });
  return onDisk(root, path);
}

function apply(root, edit) {
  const paths = [...describeTree(root).keys()].filter((path) => !/\.git|^nested$/.test(path)).sort();
  const chosen = paths[(edit.overwrite ?? edit.chmod ?? edit.remove ?? edit.move) % paths.length];
  if (edit.write) writeFileSync(makeRoom(root, edit.write), edit.content, { mode: edit.mode });
  else if (edit.link) symlinkSync(Buffer.from(edit.target, 'latin1'), makeRoom(root, edit.link));
  else if (edit.folder) mkdirSync(makeRoom(root, edit.folder));
  else if (chosen === undefined) return;
  else if ('overwrite' in edit) writeFileSync(makeRoom(root, chosen), edit.content);
  else if ('remove' in edit) makeRoom(root, chosen);
  else if ('move' in edit) {
    renameSync(onDisk(root, chosen), `${root}.moving`);
    renameSync(`${root}.moving`, makeRoom(root, edit.to));
  } else {
    const stats = lstatSync(onDisk(root, chosen));
    if (!stats.isSymbolicLink()) chmodSync(onDisk(root, chosen), edit.mode | (stats.isFile() ? 0 : 0o700));
  }
}

function changedFiles(before, after) {
  const asFile = (tree, path) => (tree.get(path)?.startsWith('folder') ? undefined : tree.get(path));
  const paths = [...new Set([...before.keys(), ...after.keys()])].sort();
  return paths.filter((path) => asFile(before, path) !== asFile(after, path)).map(shown);
}

test('any edits to any tree are reported exactly, and reverted to the byte and the mode', async () => {
  const tracker = await openTracker();
  const edits = fc.array(edit, { minLength: 4, maxLength: 14 });
  const property = fc.asyncProperty(edits, fc.tuple(edits, edits), async (start, tasks) => {
    const parent = folderWith({
      'work/.gitattributes': '* text eol=crlf ident\n*.txt working-tree-encoding=UTF-16\n',
      'work/nested/a': 'one\r\n',
      'outside/a': 'never touched',
    });
    const root = join(parent, 'work');
    for (const folder of [root, join(root, 'nested')]) userGit(folder, 'init', '--quiet', '--template=');
    for (const edit of start) apply(root, edit);
    const done = [];
    for (const edits of tasks) {
      const [before, everything] = [describeTree(root), describeTree(parent)];
      const task = await runTask(root, () => edits.map((edit) => apply(root, edit)), tracker);
      expect(task.changed_files).toEqual(changedFiles(before, describeTree(root)));
      done.unshift({ task, everything });
    }
    for (const { task, everything } of done) {
      expect(await task.revert()).toEqual(task.changed_files);
      expect(describeTree(parent)).toEqual(everything);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 20 });
});
