import { setTimeout as sleep } from 'node:timers/promises';
import { applyHarness, type Claim, claimWork, completeWork, getRun, startRun } from '@synod/contracts';
import type { Caller } from './caller.ts';
import { shown, sum, table } from './report.ts';
import { cpuMsDuring } from './resources.ts';
import type { Scenario } from './scenario.ts';
import { onStage, withoutLoad } from './stage.ts';
import { inLanes, WAIT_MS } from './steps/load.ts';

const LANES = 64;
/** Sweeps read each commit a second time, about 20 seconds after it was stored, and that is part of its cost. */
const SETTLE_MS = 25_000;

const toEnd = (work: object): object => ({
  nodes: { work, done: { type: 'end' } },
  edges: [{ from: 'work', to: 'done' }],
});
const harnesses = [
  { key: 'one', roles: { agent: {} }, ...toEnd({ type: 'agent_task', role: 'agent' }) },
  {
    key: 'all',
    ...toEnd({
      type: 'child_run',
      config: { harness: 'one', for_each: 'input.numbers', input: '{"n": item}' },
    }),
  },
];

/** Starts so many runs of one item, while agents work on them. */
type Way = (caller: Caller, runs: number) => Promise<void>;

const byHand: Way = (caller, runs) =>
  inLanes(runs, LANES, () => caller.call(startRun, { harness_id: 'one', input: { n: 1 } }));

const asChildren: Way = async (caller, runs) => {
  const input = { numbers: Array.from({ length: runs }, (_, n) => n) };
  const { run_id } = await caller.call(startRun, { harness_id: 'all', input });
  const { status, steps } = await caller.call(getRun, { run_id, wait_ms: 3_600_000 });
  if (status !== 'completed' || steps[0]?.children?.completed !== runs)
    throw new Error(`The parent is ${status}.`);
};

interface Cost {
  cpuMs: number;
  perSecond: number;
}

function measure(way: Way, runs: number, warmUp: number, settleMs: number): Promise<Cost> {
  return onStage(async ({ callerWith, processes }) => {
    const caller = await callerWith('builder', 'operator', 'worker');
    for (const each of harnesses) await caller.call(applyHarness, { document: JSON.stringify(each) });

    /** Gives how many milliseconds the runs took. */
    async function finish(count: number): Promise<number> {
      const startMs = performance.now();
      const working = inLanes(count, LANES, async () => {
        const claim = await caller.call(claimWork, { agent_id: 'agent', wait_ms: WAIT_MS });
        await caller.call(completeWork, { lease_token: (claim as Claim).lease_token });
      });
      await Promise.all([way(caller, count), working]);
      return performance.now() - startMs;
    }

    const cpuDuring = async (action: () => Promise<unknown>): Promise<number> =>
      sum(Object.values(await cpuMsDuring(withoutLoad(processes), action)));
    await finish(warmUp);
    await sleep(settleMs);
    const idlePerMs = settleMs > 0 ? (await cpuDuring(() => sleep(settleMs))) / settleMs : 0;
    let tookMs = 0;
    const cpuMs = await cpuDuring(async () => {
      tookMs = await finish(runs);
      await sleep(settleMs);
    });
    return { cpuMs: (cpuMs - idlePerMs * (tookMs + settleMs)) / runs, perSecond: (runs * 1000) / tookMs };
  });
}

/** What a run of one work item costs from its start to its end, by hand and as one of a step's children. */
export const scenario: Scenario<'few' | 'many'> = {
  sizes: { few: 1000, many: 10_000 },
  switches: ['no-settling'],
  async run({ few, many }, switches) {
    const costOf = (way: Way, runs: number): Promise<Cost> =>
      measure(way, runs, Math.min(2 * few, many), switches.has('no-settling') ? 0 : SETTLE_MS);
    const [hand, small, large] = [
      await costOf(byHand, few),
      await costOf(asChildren, few),
      await costOf(asChildren, many),
    ];
    const row = (name: string, { cpuMs, perSecond }: Cost): string[] => [
      name,
      shown(cpuMs, 2),
      shown(perSecond, 0),
    ];
    return `Runs of one work item, with ${LANES} agents. CPU is that of the services, MongoDB and NATS, beyond what they use when idle.

${table(
  ['Runs', 'CPU ms each', 'A second'],
  [row(`${few} started by hand`, hand), row(`${few} children`, small), row(`${many} children`, large)],
)}

A child costs ${shown(small.cpuMs / hand.cpuMs, 2)} times a run started by hand, and ${shown(large.cpuMs / small.cpuMs, 2)} times as much among ${many} as among ${few}.`;
  },
};
