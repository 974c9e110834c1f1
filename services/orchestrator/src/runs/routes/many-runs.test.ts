import { cancelRuns, findRuns, runIdOf } from '@synod/contracts';
import { callOperation, handleMethod, serve } from '@synod/eventing';
import { openTestEnvironment, storeCommit } from '@synod/eventing/testing';
import { expect, onTestFinished, test } from 'vitest';
import { harness, Scenario } from '../../testing/scenario.ts';
import { Runs, runTarget } from '../engine/runs.ts';
import { manyRunsRoutes } from './many-runs.ts';

test('a run that no longer passes the filter is left alone, whatever its row says', async () => {
  const env = await openTestEnvironment();
  const document = harness({ work: 'task', done: 'end' }, 'work>done');
  const [held, moved] = ['a', 'b'].map((digit) => digit.repeat(24));
  for (const key of [held, moved]) {
    const { events } = new Scenario(document, { hold: key === held });
    await storeCommit(env, { org: 'acme', category: 'run', key, version: 1, schema_version: 2 }, events);
  }
  const runs = new Runs(env);
  const run_ids = [held, moved].map(runIdOf);
  const lagging = handleMethod(findRuns, async () => ({ run_ids, more: 5, next_cursor: 'next' }));
  onTestFinished((await serve(env, 'projector', [lagging])).stop);
  onTestFinished((await serve(env, 'orchestrator', manyRunsRoutes({ env, runs }))).stop);

  const call = {
    key: 'call',
    operation: cancelRuns.name,
    caller: { org: 'acme', principal: 'ada', roles: ['operator'] },
  };
  expect(await callOperation(env.bus, cancelRuns, { filter: { status: 'queued' } }, call)).toEqual({
    matched: 6,
    results: [{ run_id: run_ids[0], ok: true }],
    next_cursor: 'next',
  });
  const statuses = run_ids.map((id) => runs.read(runTarget({ org: 'acme' }, id), ({ status }) => status));
  expect(await Promise.all(statuses)).toEqual(['cancelled', 'waiting_for_agent']);
});
