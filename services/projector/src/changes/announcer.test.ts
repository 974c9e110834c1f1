import { announceChanges, listName } from '@synod/contracts';
import { handleMethod, pingService, serve } from '@synod/eventing';
import { openTestEnvironment } from '@synod/eventing/testing';
import { expect, onTestFinished, test } from 'vitest';
import { viewsOf } from '../projection.ts';
import { projections } from '../projections/index.ts';
import { runsView } from '../projections/run-rows.ts';
import { Announcer, GAP_MS } from './announcer.ts';

async function listen(env) {
  const heard = [];
  const server = await serve(env, 'projector', [
    handleMethod(announceChanges, async (news) => heard.push(news)),
  ]);
  onTestFinished(() => server.stop());
  return heard;
}

const rowOf = (org) => ({ org, id: 'a', version: 1, sort: 'a', body: {} });

test('any number of writes make one announcement for each organisation', async () => {
  const env = await openTestEnvironment();
  const heard = await listen(env);
  const announcer = new Announcer(env);
  for (let write = 0; write < 1000; write++) announcer.stored(runsView, [rowOf('one'), rowOf('two')]);
  env.clock.advance(GAP_MS);
  await expect.poll(() => heard).toEqual(['one', 'two'].map((org) => ({ org, changes: [{ list: 'runs' }] })));
});

test('an announcement that nobody took is made again', async () => {
  const env = await openTestEnvironment();
  new Announcer(env).stored(runsView, [rowOf('one')]);
  env.clock.advance(GAP_MS);
  await pingService(env.bus, 'projector', 1000).catch(() => {});
  const heard = await listen(env);
  await expect
    .poll(() => {
      env.clock.advance(2000);
      return heard;
    })
    .toHaveLength(1);
});

test('every list is announced by some view', async () => {
  const env = await openTestEnvironment();
  const heard = await listen(env);
  const announcer = new Announcer(env);
  for (const view of projections.flatMap(viewsOf)) announcer.stored(view, [rowOf('one')]);
  await announcer.stop();
  expect(heard[0].changes.map(({ list }) => list).sort()).toEqual(listName.options.toSorted());
});
