import { mayStayInRun, newKey, runIdOf } from '@synod/contracts';
import { handleMethod, serve } from '@synod/eventing';
import { openTestEnvironment } from '@synod/eventing/testing';
import { expect, test } from 'vitest';
import { Stays } from './next-claim.ts';

async function setUp() {
  const env = await openTestEnvironment();
  const stays = new Stays(env);
  const ask = (org, key) =>
    stays.allows(
      { caller: { org, principal: 'agent', roles: ['worker'], groups: [] } },
      { lease_token: `lease_${key}_1_${'0'.repeat(40)}` },
      { capabilities: [], lease_sec: 60 },
    );
  return { env, ask };
}

test("an organisation's completions that come together share one question, and each gets its own answer", async () => {
  const { env, ask } = await setUp();
  const [stay, leave, foreign] = [newKey(1), newKey(2), newKey(3)];
  const questions = [];
  await serve(env, 'leases', [
    handleMethod(mayStayInRun, async ({ org, wishes }) => {
      questions.push([org, ...wishes.map(({ run_id }) => run_id)]);
      return { may_stay: wishes.map(({ run_id }) => run_id !== runIdOf(leave)) };
    }),
  ]);
  const answers = await Promise.all([ask('acme', leave), ask('other', foreign), ask('acme', stay)]);
  expect(answers).toEqual([false, true, true]);
  expect(questions).toEqual([
    ['acme', runIdOf(leave), runIdOf(stay)],
    ['other', runIdOf(foreign)],
  ]);
});

test('nobody stays in a run while no lease manager can say so', async () => {
  const { ask } = await setUp();
  expect(await Promise.all([ask('acme', newKey(1)), ask('acme', newKey(2))])).toEqual([false, false]);
});
