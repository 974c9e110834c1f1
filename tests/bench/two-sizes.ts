import { type Backing, systemClock } from '@synod/eventing';
import { startProjector } from '@synod/projector';
import { createMetrics } from '@synod/telemetry';
import { backings, log } from './backings.ts';
import { quantile, shown, table } from './report.ts';

type Query = (backing: Backing, runs: number) => Promise<unknown>;

interface Comparison {
  heading: string;
  fill(backing: Backing, runs: number): Promise<void>;
  /** By their labels. */
  queries: Record<string, Query>;
}

/** Each keeps a comparison to one backing. */
export const backingSwitches = Object.keys(backings).map((name) => name.toLowerCase());

/** The calls take turns, so that the machine's drift falls on all alike. As many turns again go before, to warm up. */
async function mediansInTurns(calls: (() => Promise<unknown>)[], turns: number): Promise<number[]> {
  const timed = calls.map((call) => ({ call, times: [] as number[] }));
  for (let turn = 0; turn < 2 * turns; turn++) {
    for (const { call, times } of turn % 2 ? timed : timed.toReversed()) {
      const startMs = performance.now();
      await call();
      times.push(performance.now() - startMs);
    }
  }
  return timed.map(({ times }) => quantile(times.slice(turns), 0.5));
}

/** Times a projector's queries on two stores that are open side by side: one of `runs`, and one of ten times as many. */
export async function compareSizes(
  { heading, fill, queries }: Comparison,
  { runs, calls }: Record<'runs' | 'calls', number>,
  switches: Set<string>,
): Promise<string> {
  const rows: string[][] = [];
  for (const [name, on] of Object.entries(backings)) {
    if (switches.size > 0 && !switches.has(name.toLowerCase())) continue;
    console.error(`Measuring: ${name}...`);
    const serving = (size: number, use: (backing: Backing) => Promise<void>): Promise<void> =>
      on(async (backing) => {
        await fill(backing, size);
        const projector = await startProjector({
          ...backing,
          clock: systemClock,
          log,
          metrics: createMetrics(),
        });
        await use(backing).finally(() => projector.stop());
      });
    await serving(10 * runs, (large) =>
      serving(runs, async (small) => {
        for (const [label, query] of Object.entries(queries)) {
          const both = [() => query(small, runs), () => query(large, 10 * runs)];
          const [few = 0, many = 0] = await mediansInTurns(both, calls);
          rows.push([name, label, ...[few, many, many / few].map((figure) => shown(figure, 2))]);
        }
      }),
    );
  }
  return table(['Backing', heading, `ms at ${runs} runs`, `ms at ${10 * runs}`, 'Ratio'], rows);
}
