import { cpSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseArgs } from 'node:util';
import { z } from 'zod';
import { builtCli, repositoryRoot } from '../../support/cli.ts';
import { deliveries } from '../load/deliveries.ts';
import { erasures } from '../load/erasures.ts';
import { runs } from '../load/runs.ts';
import { sessions } from '../load/sessions.ts';
import { tasks } from '../load/tasks.ts';
import { triggers } from '../load/triggers.ts';
import { type Safeguard, safeguardNames, takeOut } from '../mutants.ts';
import { Random } from '../random.ts';
import { Client } from '../trial/subject.ts';
import { describeVerdict, runTrial } from '../trial/trial.ts';
import { type Fault, faultsOf } from './faults.ts';
import { Site } from './site.ts';
import { postThrough, subjectOf } from './subject.ts';

const text = { type: 'string' } as const;
const flag = { type: 'boolean' } as const;
const options = z
  .object({
    seed: z.coerce.number().int().default(1),
    seconds: z.coerce.number().positive().default(6),
    short: z.boolean().default(false),
    together: z.boolean().default(false),
    only: z.string().default(''),
    without: z.enum(safeguardNames).optional(),
  })
  .parse(
    parseArgs({
      options: { seed: text, seconds: text, short: flag, together: flag, only: text, without: text },
    }).values,
  );

function useBuildWithout(safeguard: Safeguard): void {
  const build = join(repositoryRoot, '.cache/builds', `mutant-${process.pid}`);
  cpSync(dirname(builtCli()), build, { recursive: true });
  process.on('exit', () => rmSync(build, { recursive: true }));
  takeOut(safeguard, build);
  process.env.SYNOD_TEST_BUILD = build;
}

/** In the seed's order. A short run takes one target for each kind of fault. */
function choose(all: Fault[], random: Random): Fault[] {
  const shuffled = all
    .filter(({ kind, target }) => `${kind}: ${target}`.includes(options.only))
    .map((fault) => ({ fault, place: random.fraction() }))
    .sort((a, b) => a.place - b.place)
    .map(({ fault }) => fault);
  if (shuffled.length === 0) throw new Error(`No fault has "${options.only}" in its name.`);
  return options.short ? [...new Map(shuffled.map((fault) => [fault.kind, fault])).values()] : shuffled;
}

if (options.without) useBuildWithout(options.without);
const random = new Random(options.seed);
const site = await Site.open(options.together);
try {
  const faults = choose(faultsOf(site), random);
  await site.revive();
  const subject = subjectOf(site, faults, options.seconds * 1000, random);
  await site.runner.enrol(new Client(subject, subject.adminToken));
  const verdict = await runTrial(subject, [
    deliveries,
    runs(
      options.short ? { agents: 12, operators: 2, restMs: 800 } : { agents: 32, operators: 4, restMs: 600 },
    ),
    tasks({ erased: 0.3, real: site.runner }),
    sessions({ deleted: 0.5, isHurried: options.short }),
    triggers(postThrough(() => site.processes('gateway'), random)),
    erasures,
  ]);
  console.log(`${faults.length} faults: ${describeVerdict(verdict)}`);
  if (verdict.violations.length > 0) process.exitCode = 1;
} finally {
  await site.close();
}
