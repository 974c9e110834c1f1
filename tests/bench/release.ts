import { releasedCli, releasedServices } from '../faults/rolling/release.ts';
import { quantile, shown, table } from './report.ts';
import type { Scenario } from './scenario.ts';
import { onStage, type Stage } from './stage.ts';
import { inLanes, type Load, loadIn, type Mode } from './steps/load.ts';

type Sizes = Record<'workflows' | 'concurrency' | 'rounds' | 'warmup', number>;

const STEPS = 5;
const MODES: Mode[] = ['claim + complete', 'claim_next'];

/** Steps a second in each round, for each load. */
async function ratesOf(
  loads: Load[],
  { workflows, concurrency, rounds, warmup }: Sizes,
): Promise<number[][]> {
  const rates = new Map(loads.map((load) => [load, [] as number[]]));
  for (const load of loads) await inLanes(warmup, concurrency, () => load.runWorkflow());
  for (let round = 0; round < rounds; round++) {
    for (const load of round % 2 ? loads : loads.toReversed()) {
      const startMs = performance.now();
      await inLanes(workflows, concurrency, () => load.runWorkflow());
      rates.get(load)?.push((workflows * STEPS * 1000) / (performance.now() - startMs));
    }
  }
  return [...rates.values()];
}

async function rowFor(released: Stage, current: Stage, mode: Mode, sizes: Sizes): Promise<string[]> {
  const loads = [
    await loadIn(released, { org: 'bench', steps: STEPS }),
    await loadIn(current, { org: 'bench', team: 'payments', steps: STEPS }),
  ];
  const agents = loads.map((load) => load.runAgents(sizes.concurrency, mode));
  const [before = [], now = []] = await Promise.race([ratesOf(loads, sizes), ...agents]);
  const ratios = now.map((rate, round) => rate / Number(before[round]));
  return [
    mode,
    ...[before, now].map((rates) => shown(quantile(rates, 0.5), 0)),
    ...[0.5, 0, 1].map((share) => shown(quantile(ratios, share), 2)),
  ];
}

/** Steps a second beside the last release. Both are up at once and take turns, so that drift falls on both alike. */
export const scenario: Scenario<keyof Sizes> = {
  sizes: { workflows: 300, concurrency: 64, rounds: 9, warmup: 200 },
  async run(sizes) {
    const release = { bin: releasedCli(), services: releasedServices };
    const rows: string[][] = [];
    for (const mode of MODES)
      rows.push(
        await onStage((released) => onStage((current) => rowFor(released, current, mode, sizes)), {
          release,
        }),
      );
    return table(
      ['Steps a second', 'The last release', 'This version', 'Median ratio', 'Least', 'Most'],
      rows,
    );
  },
};
