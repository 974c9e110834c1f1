import { expect, test } from 'vitest';
import { FolderTurns } from './turns.ts';

test('writers of nested workspaces take turns in order, and others do not wait', async () => {
  const turns = new FolderTurns();
  const first = await turns.take('/a/x', 'first');
  const whole = turns.take('/a', 'whole');
  const sibling = turns.take('/a/y', 'sibling');
  await turns.take('/ab', 'apart');
  expect(turns.list()).toEqual([
    { workspace: '/a/x', holder: 'first', waiting: ['whole'] },
    { workspace: '/ab', holder: 'apart', waiting: [] },
  ]);
  expect(turns.blockers('/a/y', 'sibling')).toEqual(['whole']);
  first();
  first();
  expect(turns.list()).toContainEqual({ workspace: '/a', holder: 'whole', waiting: ['sibling'] });
  (await whole)();
  await sibling;
  expect(turns.blockers('/a')).toEqual(['sibling']);
});

test('a writer that gives up lets those behind it go', async () => {
  const [turns, waiting] = [new FolderTurns(), new AbortController()];
  await turns.take('/a/x', 'first');
  const whole = turns.take('/a', 'whole', waiting.signal);
  const sibling = turns.take('/a/y', 'sibling');
  waiting.abort(new Error('cancelled'));
  await expect(whole).rejects.toThrow('cancelled');
  await sibling;
  await expect(turns.take('/b', 'late', waiting.signal)).rejects.toThrow('cancelled');
  expect(turns.blockers('/')).toEqual(['first', 'sibling']);
});

test('a cancelled writer holds its turn until it releases it', async () => {
  const [turns, task] = [new FolderTurns(), new AbortController()];
  await turns.take('/a', 'writer', task.signal);
  task.abort();
  expect(turns.blockers('/a')).toEqual(['writer']);
});
