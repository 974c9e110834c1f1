import { openTestEnvironment, storeCommit } from '@synod/eventing/testing';
import { expect, test } from 'vitest';
import { runsView } from './projections/run-rows.ts';
import { approvalsView } from './projections/runs.ts';
import { rebuildViews } from './rebuild.ts';
import { allRows, runHead, storeGatedRun } from './testing/runs.ts';

/** Two runs with an approval each, in two organisations, and their right rows. */
async function setUp() {
  const env = await openTestEnvironment();
  await Promise.all([storeGatedRun(env, 'a'), storeGatedRun(env, 'b', 'other')]);
  const first = await rebuildViews(env);
  const rows = async () => ({
    runs: await allRows(env, runsView),
    approvals: await allRows(env, approvalsView),
  });
  return { env, first, rows, right: await rows() };
}

test('views that are empty are made from the events, in every organisation', async () => {
  const { first, right } = await setUp();
  expect(first).toEqual({ streams: 2, rows: 4, removed: 0, failed: [] });
  expect(right).toMatchObject({
    runs: [
      { org: 'acme', version: 2, body: { run_id: 'run_a', status: 'waiting_for_user' } },
      { org: 'other', version: 2, body: { run_id: 'run_b', status: 'waiting_for_user' } },
    ],
    approvals: [{ body: { run_id: 'run_a', status: 'pending' } }, { body: { run_id: 'run_b' } }],
  });
});

const damages = {
  missing: (views, view, row) => views.remove(view, [row]),
  corrupt: (views, view, row) => views.put(view, [{ ...row, sort: 'z', body: { status: 'nonsense' } }]),
  'ahead of its stream': (views, view, row) => views.put(view, [{ ...row, version: 99, body: {} }]),
};

test.each(Object.keys(damages))('a row that is %s is put right', async (damage) => {
  const { env, rows, right } = await setUp();
  await damages[damage](env.views, runsView, right.runs[0]);
  await damages[damage](env.views, approvalsView, right.approvals[1]);
  expect(await rows()).not.toEqual(right);

  expect(await rebuildViews(env)).toMatchObject({ removed: 0, failed: [] });
  expect(await rows()).toEqual(right);
});

test("a row that no stream accounts for is removed, even with the id of another organisation's row", async () => {
  const { env, rows, right } = await setUp();
  await env.views.put(runsView, [{ ...right.runs[0], org: 'third' }]);
  await env.views.put(approvalsView, [{ ...right.approvals[0], id: 'stray', sort: 'stray' }]);

  expect(await rebuildViews(env)).toMatchObject({ removed: 2 });
  expect(await rows()).toEqual(right);
});

test('an unreadable stream is reported and keeps its rows, and the others are rebuilt', async () => {
  const { env, rows, right } = await setUp();
  await storeCommit(env, { ...runHead('a', 3), schema_version: 999 }, []);
  await env.views.remove(runsView, [right.runs[1]]);

  expect(await rebuildViews(env)).toMatchObject({ removed: 0, failed: ['acme/run/a'] });
  expect(await rows()).toEqual(right);
});

test('what a projector writes during a rebuild is neither removed nor set back', async () => {
  const { env, rows, right } = await setUp();
  const written = [
    { ...right.runs[0], version: 3, body: { ...right.runs[0].body, status: 'completed' } },
    { ...right.runs[0], id: 'new', sort: 'new' },
  ];
  const read = async (...args) => {
    const commits = await env.events.read(...args);
    await env.views.put(runsView, written);
    return commits;
  };

  await rebuildViews({ ...env, events: Object.create(env.events, { read: { value: read } }) });
  expect((await rows()).runs).toEqual([...written, right.runs[1]]);
});
