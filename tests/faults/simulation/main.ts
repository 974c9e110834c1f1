import { parseArgs } from 'node:util';
import { randomHex } from '@synod/contracts';
import { createLogger } from '@synod/telemetry';
import { erasures } from '../load/erasures.ts';
import { runs } from '../load/runs.ts';
import { sessions } from '../load/sessions.ts';
import { tasks } from '../load/tasks.ts';
import { triggers } from '../load/triggers.ts';
import { Random } from '../random.ts';
import { describeVerdict, runTrial, type Verdict } from '../trial/trial.ts';
import { SimulatedCluster } from './cluster.ts';
import { Scheduler } from './scheduler.ts';

const LIMIT_MS = 30 * 60_000;
const loads = [
  runs({ agents: 12, operators: 3, restMs: 1500 }),
  tasks({ erased: 0.3 }),
  sessions({ deleted: 0.7 }),
  triggers(),
  erasures,
];

/** Keys decide routing and the order of queues, and back-offs the order of retries, so both follow the seed. */
function seedGlobals(random: Random): void {
  let wasRefilled = false;
  Math.random = () => random.fraction();
  crypto.getRandomValues = (array) => {
    wasRefilled = true;
    const bytes = new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
    for (let index = 0; index < bytes.length; index++) bytes[index] = random.between(0, 255);
    return array;
  };
  // Keys come from a pool, which may still hold bytes of another seed.
  while (!wasRefilled) randomHex(1);
}

function simulate(seed: number, stormMs: number, isLogged: boolean): Promise<Verdict> {
  const random = new Random(seed);
  seedGlobals(random);
  const scheduler = new Scheduler();
  const cluster = new SimulatedCluster(
    scheduler,
    random,
    stormMs,
    createLogger(isLogged ? 'warn' : 'silent'),
  );
  const trial = cluster.start().then(() => runTrial(cluster, loads));
  return scheduler.runUntil(trial, LIMIT_MS);
}

const { values } = parseArgs({
  options: {
    seed: { type: 'string', default: '1' },
    seeds: { type: 'string', default: '1' },
    seconds: { type: 'string', default: '40' },
    log: { type: 'boolean', default: false },
  },
});
const [first, count, seconds] = [Number(values.seed), Number(values.seeds), Number(values.seconds)];
if (![first, count, seconds].every(Number.isInteger) || count < 1)
  throw new Error('--seed, --seeds and --seconds take whole numbers.');

for (let seed = first; seed < first + count; seed++) {
  try {
    const verdict = await simulate(seed, seconds * 1000, values.log);
    console.log(`Seed ${seed} (${verdict.digest}): ${describeVerdict(verdict)}`);
    if (verdict.violations.length > 0) process.exitCode = 1;
  } catch (error) {
    console.log(`Seed ${seed}:\n  BROKEN ${(error as Error).stack}`);
    process.exitCode = 1;
  }
}
