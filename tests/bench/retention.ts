import {
  applyHarness,
  claimWork,
  completeWork,
  listRuns,
  putArtifact,
  setRetention,
  startRun,
} from '@synod/contracts';
import { openCluster } from '@synod/eventing/cluster';
import { createLogger } from '@synod/telemetry';
import { type Db, MongoClient } from 'mongodb';
import { isolatedCluster, startMongo, startNats } from '../servers/index.ts';
import { DAY_MS, InProcess } from '../support/in-process.ts';
import { shown, sum, table } from './report.ts';
import type { Scenario } from './scenario.ts';

const KEPT_DAYS = 3;
const LAST_DAYS = 5;
const AT_ONCE = 10;
const HARNESS = {
  key: 'note',
  roles: { writer: {} },
  nodes: { write: { type: 'agent_task', role: 'writer' }, done: { type: 'end' } },
  edges: [{ from: 'write', to: 'done' }],
};

type Sizes = Map<string, number>;

/** Whether the store stops growing under a steady load. The services run in this process, on a clock that skips a day at a time. */
export const scenario: Scenario<'days' | 'runs'> = {
  sizes: { days: 22, runs: 30 },
  switches: ['keep-all'],
  async run({ days, runs }, switches) {
    const [mongo, nats] = await Promise.all([startMongo(), startNats()]);
    const cluster = isolatedCluster({ mongodbUrl: mongo.url, natsUrl: nats.url });
    const log = createLogger('warn');
    const backing = await openCluster({ ...cluster, log });
    const client = new MongoClient(cluster.mongodbUrl);
    const synod = new InProcess(backing, log);
    const keepsAll = switches.has('keep-all');
    try {
      await synod.start();
      await synod.call(applyHarness, { document: JSON.stringify(HARNESS) });
      if (!keepsAll) await synod.call(setRetention, { runs_days: KEPT_DAYS, audit_days: KEPT_DAYS });
      const rows: string[][] = [];
      const history: Sizes[] = [];
      for (let day = 1; day <= days; day++) {
        let left = runs;
        const work = async (): Promise<void> => {
          while (left-- > 0) await oneRun(synod);
        };
        await Promise.all(Array.from({ length: AT_ONCE }, work));
        // Only what the lists have is erased, and in a real day they would long have caught up.
        while ((await synod.call(listRuns, { status: 'running', limit: 1 })).runs.length > 0);
        const beganMs = performance.now();
        await synod.pass(DAY_MS);
        const roundMs = performance.now() - beganMs;
        const sizes = await kibibytesIn(client.db(), synod.clock.now());
        history.push(sizes);
        const parts = ['commits', 'blobs', 'view_', ''].map((prefix) => sizeOf(sizes, prefix));
        rows.push([String(day), String(day * runs), ...[...parts, roundMs].map((each) => shown(each, 0))]);
      }
      const kept = keepsAll ? 'for ever' : `for ${KEPT_DAYS} days`;
      const headings = [
        'Day',
        'Runs so far',
        'Commits KiB',
        'Blobs KiB',
        'Rows KiB',
        'All KiB',
        'Housekeeping ms',
      ];
      return `${runs} runs a day, each with an artifact, kept ${kept}.\n\n${table(headings, rows)}\n\n${growthIn(history)}`;
    } finally {
      await synod.stop();
      await Promise.all([backing.close(), client.close()]);
      await Promise.all([mongo.stop(), nats.stop()]);
    }
  },
};

async function oneRun({ call }: InProcess): Promise<void> {
  const { run_id } = await call(startRun, { harness_id: HARNESS.key, input: { text: 'x'.repeat(1000) } });
  const claim = await call(claimWork, { agent_id: 'writer', run_id, wait_ms: 30_000 });
  if (!claim.lease_token) throw new Error(`${run_id} offered no work.`);
  const { lease_token } = claim;
  await call(putArtifact, { lease_token, name: 'notes', text: 'y'.repeat(10_000) });
  await call(completeWork, {
    lease_token,
    output: { text: 'z'.repeat(1000) },
    usage: { tokens: 100, cost_usd: 0.01 },
  });
}

/** The documents of each collection. */
async function kibibytesIn(db: Db, nowMs: number): Promise<Sizes> {
  const sizes: Sizes = new Map();
  for (const collection of await db.collections()) {
    // MongoDB does this by itself, but by its own clock.
    await collection.deleteMany({ discard_after: { $lt: new Date(nowMs) } });
    const [total] = await collection
      .aggregate([{ $group: { _id: null, bytes: { $sum: { $bsonSize: '$$ROOT' } } } }])
      .toArray();
    sizes.set(collection.collectionName, (total?.bytes ?? 0) / 1024);
  }
  return sizes;
}

function sizeOf(sizes: Sizes, prefix: string): number {
  return sum([...sizes].filter(([name]) => name.startsWith(prefix)).map(([, size]) => size));
}

/** Names what still grows, by the day. */
function growthIn(history: Sizes[]): string {
  const recent = history.slice(-LAST_DAYS - 1);
  const days = Math.max(1, recent.length - 1);
  const growing = [...(recent.at(-1) ?? [])]
    .map(([name, size]) => ({ name, rate: (size - (recent[0]?.get(name) ?? 0)) / days }))
    .filter(({ rate }) => rate >= 0.1)
    .map(({ name, rate }) => `${name} ${shown(rate, 1)}`);
  return `KiB more a day, over the last ${days}: ${growing.join(', ') || 'none'}.`;
}
