import { closePullRequest } from '@synod/contracts';
import { handleMethod, serve } from '@synod/eventing';
import { expect, onTestFinished, test } from 'vitest';
import { harness } from '../../testing/scenario.ts';
import { plantTree } from '../../testing/tree.ts';
import { cancelAsAsked } from '../engine/lifecycle.ts';

const parentOf = (child, config = {}) =>
  harness({ each: { type: 'child_run', config: { harness: child, ...config } }, done: 'end' }, 'each>done');
const leaf = harness({ write: 'task', done: 'end' }, 'write>done');

const pushed = (number, state = 'open') => ({
  type: 'PullRequestPushed',
  step_id: '',
  node: 'push',
  connection: 'corp',
  repository: 'acme/shop',
  url: `https://git.example/${number}`,
  number,
  state,
  branch: `b${number}`,
  base: 'main',
  head_sha: 'a',
});

test('a cancel leaves pull requests open, unless it is to close those of the whole tree, ended runs included', async () => {
  const fleet = parentOf('leaf', { for_each: '[1, 2, 3, 4]', max_concurrency: 4, max_failures: 4 });
  const tree = await plantTree(parentOf('fleet'), { fleet, leaf });
  const closed = [];
  const close = handleMethod(closePullRequest, async ({ number }) => ({
    state: closed.push(number) && 'closed',
  }));
  const connector = await serve(tree.env, 'connector', [close]);
  onTestFinished(() => connector.stop());
  await tree.settle();
  const [middle] = await tree.children();
  const leaves = await tree.children(middle);
  for (const [at, id] of leaves.entries())
    await tree.when(id, () => [pushed(at, at === 3 ? 'merged' : 'open')]);
  await tree.work(leaves[0]);
  await tree.fail(leaves[1]);

  await tree.when(tree.root, (run) => cancelAsAsked(run, {}));
  expect((await tree.counts(middle)).pull_requests).toEqual({ open: 3, failing: 0, merged: 1, closed: 0 });
  for (const _time of [1, 2])
    await tree.when(tree.root, (run) => cancelAsAsked(run, { close_pull_requests: true }));
  expect(closed.sort()).toEqual([0, 1, 2]);
  expect((await tree.counts(middle)).pull_requests).toEqual({ open: 0, failing: 0, merged: 1, closed: 3 });
  expect(await tree.statuses(middle)).toEqual(['completed', 'failed', 'cancelled', 'cancelled']);
});
