import { parseArgs } from 'node:util';
import { z } from 'zod';
import { isolatedCluster, startMongo, startNats } from '../../servers/index.ts';
import { realSubject } from '../chaos/subject.ts';
import { runs } from '../load/runs.ts';
import { sessions } from '../load/sessions.ts';
import { tasks } from '../load/tasks.ts';
import { Random } from '../random.ts';
import type { Violation } from '../trial/rules.ts';
import { Client, type Subject } from '../trial/subject.ts';
import { describeVerdict, runTrial } from '../trial/trial.ts';
import { tryNovelties } from './novelties.ts';
import { releasedCli } from './release.ts';
import { orders, Releases } from './releases.ts';

const text = { type: 'string' } as const;
const options = z
  .object({
    from: z.string().optional(),
    order: z.enum(orders).default('helm'),
    seconds: z.coerce.number().positive().default(8),
    seed: z.coerce.number().int().default(1),
  })
  .parse(parseArgs({ options: { from: text, order: text, seconds: text, seed: text } }).values);

const oldCli = releasedCli(options.from);
const [mongo, nats] = await Promise.all([startMongo(), startNats()]);
const releases = new Releases(
  isolatedCluster({ mongodbUrl: mongo.url, natsUrl: nats.url }),
  oldCli,
  options.order,
);
const random = new Random(options.seed);
const ofNovelties: Violation[] = [];
const subject: Subject = {
  ...realSubject(releases.variables, random),
  maxSkewMs: 0,
  call: releases.call(random),
  mayNotAudit: () => releases.hasOldReplicas,
  harm: () =>
    releases.upgrade(options.seconds * 1000, async () => {
      ofNovelties.push(...(await tryNovelties(releases)));
    }),
};

try {
  await releases.startOld();
  await releases.runner.enrol(new Client(subject, subject.adminToken));
  // Only what both releases can do.
  const verdict = await runTrial(subject, [
    runs({ agents: 16, operators: 2, restMs: 3000, only: ['chain', 'fork-loop-gate', 'unanswered-gate'] }),
    tasks({ erased: 0, real: releases.runner }),
    sessions({ deleted: 0 }),
  ]);
  verdict.violations.push(...ofNovelties);
  console.log(
    describeVerdict({ ...verdict, counts: { ...verdict.counts, ...Object.fromEntries(releases.setbacks) } }),
  );
  if (verdict.violations.length > 0) process.exitCode = 1;
} finally {
  await releases.remove().finally(() => Promise.all([mongo.stop(), nats.stop()]));
}
