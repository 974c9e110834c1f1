import { once } from 'node:events';
import { claimWork, interruptPolls } from '@synod/contracts';
import { expect, test } from 'vitest';
import { endPoll } from './end-poll.ts';
import { callMethod, callOperation, handle, serve } from './rpc.ts';
import { openTestEnvironment } from './testing/index.ts';

/** A service whose claims wait until they are interrupted, and then say whether their caller is still there. */
async function rig(mayWait = Promise.resolve()) {
  const env = await openTestEnvironment();
  const waiting = new Set();
  await serve(env, 'leases', [
    handle(claimWork, async ({ agent_id }, { key }, signals) => {
      await mayWait;
      waiting.add(key);
      await once(signals.interrupted(agent_id), 'abort');
      waiting.delete(key);
      return { claimed: !signals.gone.aborted };
    }),
  ]);
  const claim = (key, agent_id) => {
    const [input, call] = [
      { agent_id, wait_ms: 60_000 },
      { key, caller: { org: 'o' } },
    ];
    return { op: claimWork, input, call, answer: callOperation(env.bus, claimWork, input, call) };
  };
  return { bus: env.bus, waiting, claim };
}

test('a poll that is ended gives its own answer, even if it had not begun to wait', async () => {
  let begin = () => {};
  const { bus, claim } = await rig(
    new Promise((resolve) => {
      begin = resolve;
    }),
  );
  const poll = claim('one', 'ada');
  const ending = endPoll(bus, poll, poll.answer);
  await callMethod(bus, interruptPolls('leases'), { name: 'one' }, 'o');
  begin();
  await ending;
  expect(await poll.answer).toEqual({ claimed: true });
});

test('an alias interrupts the polls that gave it, and no other', async () => {
  const { bus, waiting, claim } = await rig();
  const [first, second, other] = [claim('one', 'ada'), claim('two', 'ada'), claim('three', 'bob')];
  await expect.poll(() => waiting.size).toBe(3);
  await callMethod(bus, interruptPolls('leases'), { name: 'ada' }, 'o');
  await Promise.all([first.answer, second.answer]);
  expect([...waiting]).toEqual(['three']);
  await endPoll(bus, other, other.answer);
});
