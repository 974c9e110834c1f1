// The quiet organisation, in a process of its own so that reading the heavy answers is no part of its times.
// It says when it is warm, and works until a message asks for its slowest call.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  type Arguments,
  applyHarness,
  claimWork,
  completeWork,
  getRun,
  heartbeatWork,
  listRuns,
  type Operation,
  type Output,
  startRun,
} from '@synod/contracts';
import { Caller } from '../caller.ts';
import { chainOf, HARNESS_KEY, WAIT_MS } from '../steps/load.ts';

export interface Slowest {
  ms: number;
  operation: string;
}

const PAUSE_MS = 10;
const WARM_UP_RUNS = 5;

const caller = new Caller(process.env.SYNOD_URL as string, process.env.SYNOD_TOKEN as string);
let slowest: Slowest = { ms: 0, operation: '' };

async function timed<Op extends Operation>(op: Op, args: Arguments<Op>): Promise<Output<Op>> {
  await sleep(PAUSE_MS);
  const startMs = performance.now();
  const answer = await caller.call(op, args);
  const ms = performance.now() - startMs;
  if (ms > slowest.ms) slowest = { ms, operation: op.name };
  return answer;
}

async function oneRun(): Promise<void> {
  const { run_id } = await timed(startRun, { harness_id: HARNESS_KEY });
  const { lease_token = '' } = await timed(claimWork, { agent_id: 'quiet', run_id, wait_ms: WAIT_MS });
  await timed(heartbeatWork, { lease_token });
  await timed(completeWork, { lease_token });
  const { status } = await timed(getRun, { run_id });
  if (status !== 'completed') throw new Error(`The quiet organisation's run is ${status}.`);
  await timed(listRuns, { limit: 10 });
}

await caller.call(applyHarness, { document: JSON.stringify(chainOf(1)) });
for (let run = 0; run < WARM_UP_RUNS; run++) await oneRun();
slowest = { ms: 0, operation: '' };

let isOver = false;
void once(process, 'disconnect').then(() => process.exit());
process.once('message', () => {
  isOver = true;
});
process.send?.('ready');
while (!isOver) await oneRun();
process.send?.(slowest);
