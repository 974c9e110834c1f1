import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  applyHarness,
  type Claim,
  claimWork,
  completeWork,
  isRefusal,
  keyOf,
  putTeam,
  startRun,
} from '@synod/contracts';
import { type Db, MongoClient } from 'mongodb';
import type { ServerProcess } from '../support/cli.ts';
import { shown, sum, table } from './report.ts';
import { cpuMs, cpuMsDuring, peakResidentMiB, residentMiB, untilSettled } from './resources.ts';
import { copierOf } from './run-copies.ts';
import type { Scenario } from './scenario.ts';
import { onStage, processesOf, type Stage, withoutLoad } from './stage.ts';
import { inLanes, WAIT_MS } from './steps/load.ts';

const ORG = 'bench';
const TEAM = 'payments';
const LANES = 16;
const IDLE_MS = 30_000;
const TRIES = 10;
const SCRAPES = 5;
const MIB = 1024 ** 2;

/** Each run has a work item on offer, and a timer that is a month away. */
const harness = {
  key: 'waiting',
  roles: { agent: {} },
  nodes: {
    begin: { type: 'transform', config: { expression: '{}' } },
    work: { type: 'agent_task', role: 'agent' },
    rest: { type: 'wait', config: { duration_sec: 30 * 86_400 } },
    done: { type: 'end' },
  },
  edges: [
    { from: 'begin', to: 'work' },
    { from: 'begin', to: 'rest' },
    { from: 'work', to: 'done' },
    { from: 'rest', to: 'done' },
  ],
};

type Figures = Record<string, number>;

/** A database that is still digesting a million runs may keep a call waiting too long. An agent asks again. */
async function insist<Answer>(call: () => Promise<Answer>): Promise<Answer> {
  for (let tries = 1; ; tries++) {
    try {
      return await call();
    } catch (error) {
      if (!isRefusal(error, 'unavailable') || tries === TRIES) throw error;
    }
  }
}

async function storedMiB(db: Db): Promise<Figures> {
  await db.admin().command({ fsync: 1 });
  const { dataSize, storageSize, indexSize } = await db.stats();
  return {
    'Documents, MiB': dataSize / MIB,
    'Documents on disk, MiB': storageSize / MIB,
    'Indexes on disk, MiB': indexSize / MIB,
  };
}

/** Starts the services on what is stored, and leaves them stopped. */
async function measure(
  stage: Stage,
  step: () => Promise<void>,
  sample: number,
  open: number,
): Promise<Figures> {
  const { deployment } = stage;
  const { mongod, nats } = stage.processes as Record<'mongod' | 'nats', number>;
  const [leases] = deployment.processes('leases') as [ServerProcess];
  const startMs = performance.now();
  const serving = await cpuMsDuring({ mongod }, () => leases.start());
  const pid = leases.pid as number;
  const start = {
    'Start of leases, s': (performance.now() - startMs) / 1000,
    'Its CPU s': cpuMs(pid) / 1000,
    "MongoDB's CPU s for it": Number(serving.mongod) / 1000,
    'RSS MiB of leases, started': residentMiB(pid),
  };
  console.error(start);
  const scrape = async (): Promise<string> => (await fetch(`${leases.url}/metrics`)).text();
  const depth = Number(/^synod_queue_depth{.*queue="work".*} (\d+)/m.exec(await scrape())?.[1]);
  if (depth !== open) throw new Error(`leases has ${depth} open items, not ${open}.`);

  await deployment.start();
  const processes = { ...processesOf(deployment), mongod, nats };
  await inLanes(sample, LANES, step);
  const steps = await cpuMsDuring(processes, () => inLanes(sample, LANES, step));
  const scrapes = await cpuMsDuring({ pid }, () => inLanes(SCRAPES, 1, scrape));
  await untilSettled(processes);
  const idle = await cpuMsDuring(processes, () => sleep(IDLE_MS));
  const figures = {
    ...start,
    'RSS MiB of leases, peak': peakResidentMiB(pid),
    'CPU ms a claim and a completion': sum(Object.values(steps)) / sample,
    'Of that, in leases': Number(steps.leases) / sample,
    'Of that, in MongoDB': Number(steps.mongod) / sample,
    'CPU ms a scrape of leases': Number(scrapes.pid) / SCRAPES,
    'Idle, % of a core': (100 * sum(Object.values(idle))) / IDLE_MS,
    'Idle leases, %': (100 * Number(idle.leases)) / IDLE_MS,
    'Idle MongoDB, %': (100 * Number(idle.mongod)) / IDLE_MS,
  };
  await deployment.killAll();
  return figures;
}

/** What live runs cost, each with an open work item and a waiting timer. They are copies of one real run. */
export const scenario: Scenario<'few' | 'runs' | 'sample' | 'heap-mib'> = {
  sizes: { few: 10_000, runs: 1_000_000, sample: 3000, 'heap-mib': 4096 },
  run({ few, runs, sample, 'heap-mib': heapMiB }) {
    if (few <= 2 * sample || runs < 2 * few)
      throw new Error('--few must be above twice --sample, and --runs at least twice --few.');
    const settings = { NODE_OPTIONS: `--max-old-space-size=${heapMiB}` };
    return onStage(
      async (stage) => {
        const admin = await stage.callerIn(ORG, 'admin');
        await admin.call(applyHarness, { document: JSON.stringify(harness) });
        await admin.call(putTeam, { key: TEAM });
        const member = await stage.callerIn(ORG, `operator@${TEAM}`, `worker@${TEAM}`);
        const { run_id } = await member.call(startRun, { harness_id: harness.key });
        const step = async (): Promise<void> => {
          const request = { agent_id: 'agent', wait_ms: WAIT_MS, idempotency_key: randomUUID() };
          const { lease_token } = (await insist(() => member.call(claimWork, request))) as Claim;
          await insist(() => member.call(completeWork, { lease_token }));
        };

        const client = new MongoClient(stage.deployment.storage.mongodbUrl as string);
        try {
          const db = client.db();
          await untilSettled(withoutLoad(stage.processes));
          await stage.deployment.killAll();
          const copyUpTo = await copierOf(db, keyOf(run_id) as string);
          const columns: Figures[] = [];
          for (const size of [few, runs]) {
            console.error(`Measuring ${size} runs...`);
            await copyUpTo(size);
            const stored = await storedMiB(db);
            console.error(stored);
            columns.push({
              ...stored,
              ...(await measure(stage, step, sample, size - 2 * sample * columns.length)),
            });
          }
          const rows = Object.keys(columns[0] ?? {}).map((label) => [
            label,
            ...columns.map((figures) => shown(figures[label], 2).replace(/\.00$/, '')),
          ]);
          return table(['Live runs, each with a work item and a timer', String(few), String(runs)], rows);
        } finally {
          await client.close();
        }
      },
      { settings },
    );
  },
};
