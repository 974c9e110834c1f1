import { fork } from 'node:child_process';
import { once } from 'node:events';
import { cancelRun, getRun, hasEnded, serviceNames } from '@synod/contracts';
import { skewOnSignal } from '../../support/skew.ts';
import type { Caller } from '../caller.ts';
import { shown, table } from '../report.ts';
import { peakResidentMiB } from '../resources.ts';
import type { Scenario } from '../scenario.ts';
import { onStage, type Stage } from '../stage.ts';
import { Heavy, inputs } from './inputs.ts';
import type { Slowest } from './quiet.ts';

/** How long the heavy runs are left to go on after the restart. */
const RESUMED_MS = 2000;
const HOUR_MS = 3_600_000;

/** Resolves to the quiet organisation's slowest call while `action` ran. */
async function beside(quiet: Caller, action: () => Promise<void>): Promise<string> {
  const env = { ...process.env, SYNOD_URL: quiet.url.origin, SYNOD_TOKEN: quiet.token };
  const child = fork(new URL('quiet.ts', import.meta.url), { env });
  const died = once(child, 'exit').then(() => {
    throw new Error("A call of the quiet organisation's failed.");
  });
  try {
    await Promise.race([once(child, 'message').then(action), died]);
    child.send('stop');
    const [{ ms, operation }] = (await Promise.race([once(child, 'message'), died])) as [Slowest];
    return `${shown(ms, 0)} (${operation})`;
  } finally {
    child.kill();
  }
}

function pidsOf({ deployment }: Stage): number[] {
  return serviceNames.map((name) => {
    const pid = deployment.processes(name)[0]?.pid;
    if (pid === undefined) throw new Error(`The ${name} died.`);
    return pid;
  });
}

/** Resolves to the statuses that the runs ended with. */
async function endRuns({ caller, runIds }: Heavy): Promise<string> {
  const statuses = new Set<string>();
  for (const [at, run_id] of runIds.entries()) {
    let { status } = await caller.call(getRun, { run_id, wait_ms: at === 0 ? RESUMED_MS : 0 });
    // It may end by itself just now, which the second look shows.
    if (!hasEnded(status)) await caller.call(cancelRun, { run_id }).catch(console.error);
    ({ status } = await caller.call(getRun, { run_id }));
    if (!hasEnded(status)) throw new Error(`A run is still ${status} after its cancel.`);
    statuses.add(status);
  }
  return [...statuses].join(', ') || '-';
}

async function measure(name: string, stage: Stage): Promise<{ row: string[]; note: string }> {
  const { what, send } = inputs[name] as (typeof inputs)[string];
  const heavy = new Heavy(await stage.callerIn('heavy', 'admin'), () => {
    for (const pid of pidsOf(stage)) process.kill(pid, 'SIGUSR2');
  });
  const quiet = await stage.callerIn('quiet', 'admin');
  let [result, ends] = ['', ''];
  const slowest = await beside(quiet, async () => {
    result = await send(heavy);
  });
  const before = pidsOf(stage).map((pid) => peakResidentMiB(pid));
  console.error(`${result}. Restarting.`);

  await stage.deployment.killAll();
  await stage.deployment.start();
  const slowestAfter = await beside(quiet, async () => {
    ends = await endRuns(heavy);
  });
  const peaks = pidsOf(stage).map((pid, at) =>
    shown(Math.max(peakResidentMiB(pid), before[at] as number), 0),
  );
  return { row: [name, slowest, slowestAfter, ends, ...peaks], note: `- ${name}: ${what}: ${result}.` };
}

/** What one organisation's heaviest inputs cost another. A switch such as `--loop` runs only that input. */
export const scenario: Scenario<'heap-mib'> = {
  sizes: { 'heap-mib': 320 },
  switches: Object.keys(inputs),
  async run({ 'heap-mib': heapMiB }, chosen) {
    const settings = { NODE_OPTIONS: `--max-old-space-size=${heapMiB} ${skewOnSignal(-HOUR_MS)}` };
    const results: Awaited<ReturnType<typeof measure>>[] = [];
    for (const name of chosen.size > 0 ? chosen : Object.keys(inputs)) {
      console.error(`Sending ${name}.`);
      const result = await onStage((stage) => measure(name, stage), { settings }).catch((error: Error) => {
        // The other inputs are still worth their figures.
        process.exitCode = 1;
        return { row: [name, 'failed'], note: `- ${name} failed: ${error.message.split('\n')[0]}` };
      });
      results.push(result);
    }
    const headings = ['Input', 'Slowest quiet call, ms', 'After a restart', 'Runs ended'];
    return [
      `Each service has a heap of ${heapMiB} MiB. Its column is its peak resident memory, in MiB.`,
      table(
        [...headings, ...serviceNames],
        results.map(({ row }) => row),
      ),
      results.map(({ note }) => note).join('\n'),
    ].join('\n\n');
  },
};
