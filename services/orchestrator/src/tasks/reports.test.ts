import { unavailable } from '@synod/contracts';
import { erasedRefusal } from '@synod/eventing';
import { openTestEnvironment } from '@synod/eventing/testing';
import { expect, test } from 'vitest';
import { Reports, reportOf } from './reports.ts';

const [org, key] = ['acme', 'a'.repeat(24)];

test.each([
  [
    'is removed if its task has been erased meanwhile',
    erasedRefusal({ category: 'task' }, { erased_at_ms: 0 }),
    0,
  ],
  ['is kept if its commit may have been stored', unavailable('The store is away.'), 1],
])('a new report %s', async (_name, refusal, left) => {
  const reports = new Reports(await openTestEnvironment());
  const id = await reports.store(org, key, reportOf());
  await expect(reports.naming({ org, id }, Promise.reject(refusal))).rejects.toBe(refusal);
  expect(await reports.all(org, key)).toHaveLength(left);
});
