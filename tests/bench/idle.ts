import { setTimeout as sleep } from 'node:timers/promises';
import { applyHarness, claimWork, listEvents, startRun } from '@synod/contracts';
import { shown, sum, table } from './report.ts';
import { cpuMsDuring, residentMiB } from './resources.ts';
import type { Scenario } from './scenario.ts';
import { onStage, type Processes, withoutLoad } from './stage.ts';
import { chainOf, HARNESS_KEY, WAIT_MS } from './steps/load.ts';

/** A listener's backlog holds about this many connections. */
const CLAIMERS_AT_ONCE = 250;
const SETTLE_MS = 3000;
/** By then V8 has compiled what an idle service runs, and collected what its start left. */
const AFTER_START_MS = 120_000;

async function row(label: string, processes: Processes, forMs: number): Promise<string[]> {
  const cpu = Object.values(await cpuMsDuring(processes, () => sleep(forMs)));
  return [label, ...[sum(cpu), ...cpu].map((ms) => shown((100 * ms) / forMs, 1))];
}

/** What claimers cost while there is no work, and how many of them one item wakes. */
export const scenario: Scenario<'claimers' | 'seconds'> = {
  sizes: { claimers: 10_000, seconds: 20 },
  run: ({ claimers, seconds }) =>
    onStage(async ({ callerWith, processes: all }) => {
      const processes = withoutLoad(all);
      const [operator, worker] = [await callerWith('builder', 'operator'), await callerWith('worker')];
      await operator.call(applyHarness, { document: JSON.stringify(chainOf(1)) });
      await sleep(SETTLE_MS);
      const rows = [await row('Just started', processes, seconds * 1000)];
      await sleep(AFTER_START_MS);
      rows.push(await row('No claimers', processes, 3 * seconds * 1000));

      let answers = 0;
      let woken = 0;
      const wait = async (agent_id: string): Promise<void> => {
        for (;;) {
          const askedMs = performance.now();
          const { claimed } = await worker.call(claimWork, { agent_id, wait_ms: WAIT_MS });
          answers++;
          if (claimed || performance.now() - askedMs < WAIT_MS - SETTLE_MS) woken++;
          if (claimed) return;
        }
      };
      for (let number = 1; number <= claimers; number++) {
        // They fail when the stage is taken down.
        wait(`agent-${number}`).catch(() => {});
        if (number % CLAIMERS_AT_ONCE === 0) await sleep(200);
      }
      await sleep(SETTLE_MS);
      rows.push(await row('While they wait', processes, seconds * 1000));

      const { run_id } = await operator.call(startRun, { harness_id: HARNESS_KEY });
      await sleep(SETTLE_MS);
      const { events } = await operator.call(listEvents, { run_id });
      const leases = events.filter(({ type }) => type === 'LeaseGranted').length;
      if (woken !== 1 || leases !== 1)
        throw new Error(`One item woke ${woken}, and was leased ${leases} times.`);

      rows.push(await row('With their asking again', processes, 2 * WAIT_MS));
      if (answers < 2 * (claimers - 1)) throw new Error(`Only ${answers} waits were answered.`);
      const rss = Object.entries(processes).map(([name, pid]) => `${name} ${shown(residentMiB(pid), 0)}`);
      return [
        `${claimers} claimers wait, each for ${WAIT_MS / 1000} s at a time.`,
        table(['% of a core', 'total', ...Object.keys(processes)], rows),
        `One new item woke one of them, and was leased once. RSS MiB: ${rss.join(', ')}.`,
      ].join('\n\n');
    }),
};
