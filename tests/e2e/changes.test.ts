import { expect, test } from 'vitest';
import { describeOnBothBackings } from '../support/index.ts';
import { chain, startRun } from './steps/runs.ts';
import { queue } from './steps/tasks.ts';

describeOnBothBackings('following changes', (synod) => {
  /** Follows the feed until it has named a list, and gives all that it named. */
  async function until(client, cursor, list) {
    const named = new Set();
    while (!named.has(list)) {
      const answer = await client.call('changes.wait', { cursor, wait_ms: 30_000 });
      for (const each of answer.changed) named.add(each);
      cursor = answer.cursor;
    }
    return [...named];
  }

  test('a cursor that is not known names every list that the caller may read', async () => {
    const delegate = await synod.client('delegate');
    const { changed, cursor } = await delegate.call('changes.wait', { cursor: 'old.7', wait_ms: 30_000 });
    expect(changed).toEqual(['tasks', 'sessions']);
    expect(await delegate.call('changes.wait', { cursor })).toEqual({ changed: [], cursor });
  });

  test('whoever reads a list only when it is named misses no change', async () => {
    const gated = chain({ gate: { type: 'human_gate' } });
    let { cursor } = await synod.admin.call('changes.wait');
    for (let count = 1; count <= 4; count++) {
      const starting = startRun(synod, gated);
      do {
        const answer = await synod.admin.call('changes.wait', {
          cursor,
          lists: ['approvals'],
          wait_ms: 30_000,
        });
        expect(answer.changed).toEqual(['approvals']);
        cursor = answer.cursor;
      } while ((await synod.admin.call('approval.list')).approvals.length < count);
      await starting;
    }
  });

  test("nobody but an admin hears of another's tasks", async () => {
    await synod.runner();
    const [owner, other] = [await synod.client('delegate'), await synod.client(['delegate', 'viewer'])];
    const { cursor } = await other.call('changes.wait');
    await queue(owner, { prompt: '1', project: 'shop' });
    await Promise.all([until(owner, cursor, 'tasks'), until(synod.admin, cursor, 'tasks')]);
    await synod.admin.call('board.create_node', { title: 'Later' });
    expect(await until(other, cursor, 'board')).not.toContain('tasks');
  });
});
