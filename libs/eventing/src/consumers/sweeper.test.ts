import { expect, onTestFinished, test } from 'vitest';
import { openTestEnvironment, storeCommit } from '../testing/index.ts';
import { Parking } from './parking.ts';
import { startSweeper } from './sweeper.ts';

async function start(env, catchUp) {
  const parking = new Parking(env, 'notes');
  const sweeper = await startSweeper(env, { consumer: 'notes', category: 'note', parking, catchUp });
  onTestFinished(() => sweeper.stop());
}

test('a start waits for a store that is away, and then catches up', async () => {
  const env = await openTestEnvironment();
  const head = { org: 'acme', category: 'note', key: 'a', version: 1 };
  await storeCommit(env, head, []);
  let tries = 0;
  const found = [];
  const starting = start(env, async (heads) => {
    if (++tries === 1) throw new Error('No primary.');
    found.push(...heads);
  });
  await expect.poll(() => env.clock.timerCount).toBe(1);
  env.clock.advance(1000);
  await starting;
  expect(found).toEqual([head]);
});

test('the lag takes no notice of a clock that is set back', async () => {
  const env = await openTestEnvironment();
  await start(env, async () => {});
  env.clock.jump(-3_600_000);
  env.clock.advance(500);
  expect(await env.metrics.render()).toContain('synod_consumer_lag_seconds{consumer="notes"} 0.5');
});
