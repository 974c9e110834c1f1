import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { announceWrite, checkOrRest } from './rest.ts';
import { openTestEnvironment } from './testing/index.ts';

async function startChecking() {
  const env = await openTestEnvironment();
  const check = { result: 'nothing', count: 0 };
  const { stop } = checkOrRest(env, ['note'], async () => {
    check.count++;
    return check.result;
  });
  onTestFinished(stop);
  /** How many checks were made in that time. */
  async function pass(seconds, eachSecond = () => {}) {
    check.count = 0;
    for (let second = 0; second < seconds; second++) {
      eachSecond();
      await nextTurn();
      await env.clock.turn(1000);
    }
    return check.count;
  }
  return { env, check, pass };
}

test('a check that finds nothing slows down, until it finds something', async () => {
  const { check, pass } = await startChecking();
  expect([await pass(10), await pass(45)]).toEqual([10, 5]);
  check.result = 'found';
  await pass(9);
  expect(await pass(20)).toBe(20);
});

test('it is made each second from the first write to its category, for as long as there are writes', async () => {
  const { env, pass } = await startChecking();
  await pass(12);
  expect(await pass(45, () => announceWrite(env, 'other'))).toBe(5);
  expect(await pass(30, () => announceWrite(env, 'note'))).toBe(30);
});
