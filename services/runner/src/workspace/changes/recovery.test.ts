import {
  cpSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { describeTree, folderWith, read, repositoryWith, userGit, write } from '../testing/folders.ts';
import { openTracker, runTask } from '../testing/tracking.ts';
import { AFTERLIFE_MS } from './recovery.ts';

const keep = async () => {};
const filesNamed = (folder, name) =>
  readdirSync(folder, { recursive: true })
    .filter((path) => path.endsWith(`/${name}`))
    .map((path) => join(folder, path));

/** The state folder as a kill would leave it now. Whatever is written after this returns is not the agent's. */
async function killed(stateFolder) {
  const left = folderWith();
  cpSync(stateFolder, left, { recursive: true });
  const stores = join(left, 'snapshots');
  for (const name of readdirSync(stores))
    renameSync(join(stores, name), join(stores, name.replace(/\.\w+(\.\w+)$/, '.earlier$1')));
  const diskTime = () => {
    writeFileSync(join(left, 'clock'), '.');
    return statSync(join(left, 'clock')).ctimeMs;
  };
  const untilMs = diskTime() + 1;
  const beat = (untilMs - AFTERLIFE_MS) / 1000;
  for (const start of filesNamed(left, 'start.json')) utimesSync(start, beat, beat);
  await expect.poll(diskTime, { interval: 2 }).toBeGreaterThan(untilMs + 1);
  return left;
}

/** Kills a runner whose store has served an earlier task, in the middle of `work`. */
async function killedDuring(workspace, work) {
  const stateFolder = folderWith();
  const tracker = await openTracker({ stateFolder });
  write(workspace, { earlier: '' });
  await runTask(workspace, () => rmSync(join(workspace, 'earlier')), tracker);
  const watch = await tracker.watch({ workspace, taskId: 'task', note: { lease: 'token' } });
  await work(watch);
  return killed(stateFolder).finally(watch.close);
}

test("a killed runner's next life records the task's changes, reverts them, and then frees the disk", async () => {
  const folder = repositoryWith({ a: '1\n', b: '1\n' });
  const stateFolder = await killedDuring(folder, () => [
    userGit(folder, 'mv', 'a', 'moved'),
    write(folder, { b: '2\n' }),
  ]);
  const tracker = await openTracker({ stateFolder });
  const value = {
    changed_files: ['a', 'b', 'moved'],
    index_changes: ['a', 'moved'],
    patch: expect.stringContaining('+2'),
  };
  expect(tracker.recovered).toMatchObject([{ taskId: 'task', note: { lease: 'token' }, changes: { value } }]);
  await tracker.recovered[0].close();
  await tracker.revert('task', folder, { keep });
  expect(userGit(folder, 'status', '--porcelain')).toBe('');
  expect(readdirSync(join(stateFolder, 'snapshots'))).toEqual([]);
});

test('what was written or staged between the kill and the return is named, and left by a revert', async () => {
  const folder = repositoryWith({ a: '1', both: '1', mine: '1', 'src/b': '1' });
  const stateFolder = await killedDuring(folder, () => {
    write(folder, { a: '2', both: '2' });
    userGit(folder, 'add', 'a');
  });
  rmSync(join(folder, 'src'), { recursive: true });
  write(folder, { both: '3', mine: '3', 'new/c': '3', src: '3' });
  userGit(folder, 'add', 'mine');
  const tracker = await openTracker({ stateFolder });
  expect(tracker.recovered[0].changes.value).toMatchObject({
    changed_files: ['a'],
    index_changes: ['a'],
    later_changes: ['both', 'mine', 'new/c', 'src'],
  });
  await tracker.revert('task', folder, { keep });
  expect(['a', 'both', 'mine', 'new/c', 'src'].map((path) => read(folder, path))).toEqual([
    '1',
    '3',
    '3',
    '3',
    '3',
  ]);
  expect(userGit(folder, 'diff', '--cached', '--name-only')).toBe('mine');
});

test('killed again before it could report, it reports the same, whatever later tasks did', async () => {
  const folder = folderWith({ a: '1', b: '1' });
  const second = await killedDuring(folder, () => write(folder, { a: '2' }));
  await runTask(folder, () => rmSync(join(folder, 'b')), await openTracker({ stateFolder: second }));
  const third = await killed(second);
  const tracker = await openTracker({ stateFolder: third });
  expect(tracker.recovered).toMatchObject([{ changes: { value: { changed_files: ['a'] } } }]);
  expect(readdirSync(join(third, 'snapshots'))).toHaveLength(1);
  expect((await tracker.revert('task', folder, { keep })).files).toEqual(['a']);
});

test.each([
  ['its workspace is gone', (folder) => rmSync(folder, { recursive: true })],
  ['its listing is cut short', (_, state) => truncateSync(filesNamed(state, 'journal')[0], 0)],
])('a task is reported without changes if %s, and the runner starts', async (_, damage) => {
  const folder = folderWith({ a: '1' });
  const stateFolder = await killedDuring(folder, () => write(folder, { a: '2' }));
  damage(folder, stateFolder);
  expect((await openTracker({ stateFolder })).recovered).toMatchObject([{ changes: { status: 'rejected' } }]);
});

test('a record without indexes, as release 0.1.0 wrote it, still reverts', async () => {
  const [folder, stateFolder] = [folderWith({ a: '1' }), folderWith()];
  const before = describeTree(folder);
  const task = await runTask(folder, () => write(folder, { a: '2' }), await openTracker({ stateFolder }));
  const [manifest] = filesNamed(stateFolder, 'manifest.json');
  const { workspace, changes } = JSON.parse(readFileSync(manifest, 'utf8'));
  writeFileSync(manifest, JSON.stringify({ version: 1, workspace, changes }));
  await task.revert({}, await openTracker({ stateFolder }));
  expect(describeTree(folder)).toEqual(before);
});
