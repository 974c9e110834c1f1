import { listAvailableWork } from '@synod/contracts';
import { callOperation } from '@synod/eventing';
import { openTestEnvironment, storeCommit } from '@synod/eventing/testing';
import { expect, onTestFinished, test } from 'vitest';
import { startLeases } from './index.ts';

const keys = ['a', 'b'].map((digit) => digit.repeat(24));
const head = (key, version) => ({ org: 'acme', category: 'run', key, version });
const opened = (key) => ({
  type: 'WorkItemOpened',
  work_item_id: `work_${key}_1`,
  node: 'write',
  kind: 'task',
  requirements: { role: 'writer', capabilities: [], distinct_by: 'agent', excluded: [] },
});

test.each([
  ['an event', {}, [{ type: 'RunHibernated' }]],
  ['a version', { schema_version: 99 }, []],
])('the work of a run with %s of a newer release is offered no longer', async (_, version, events) => {
  const env = await openTestEnvironment();
  for (const key of keys) await storeCommit(env, head(key, 1), [opened(key)]);
  onTestFinished((await startLeases(env)).stop);
  const call = { caller: { org: 'acme', principal: 'ada', roles: ['worker'] }, key: 'call' };
  const offered = async () =>
    (await callOperation(env.bus, listAvailableWork, { limit: 10 }, call)).items.map(({ run_id }) => run_id);
  expect(await offered()).toEqual(keys.map((key) => `run_${key}`));

  await storeCommit(env, { ...head(keys[0], 2), ...version }, events);
  await env.clock.turn(1000);
  expect(await offered()).toEqual([`run_${keys[1]}`]);
});
