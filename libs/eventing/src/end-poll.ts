import { setTimeout as sleep } from 'node:timers/promises';
import { affinityOf, type Call, type Input, interruptPolls, type Operation } from '@synod/contracts';
import type { Bus } from './ports/bus.ts';
import { callMethod } from './rpc.ts';

const ASK_AGAIN_MS = 200;
const MOST_TRIES = 10;

/**
 * Tells a long poll to answer now. Abandoning it instead could drop a lease that is already on its way.
 * Resolves once `answer` has settled, or after two seconds: by then the poll is idle, on a replica that
 * its affinity no longer leads to.
 */
export async function endPoll<Op extends Operation>(
  bus: Bus,
  { op, input, call }: { op: Op; input: Input<Op>; call: Call },
  answer: Promise<unknown>,
): Promise<void> {
  const settled = Promise.allSettled([answer]);
  const affinity = affinityOf(op.service, input, call);
  // The call may not have begun its wait yet, so once is not enough.
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    callMethod(bus, interruptPolls(op.service), { name: call.key }, affinity, ASK_AGAIN_MS).catch(() => {});
    if (await Promise.race([settled, sleep(ASK_AGAIN_MS)])) return;
  }
}
