import { quantile, shown, sum, table } from './report.ts';
import { cpuMsDuring } from './resources.ts';
import type { Scenario } from './scenario.ts';
import { onStage, withoutLoad } from './stage.ts';
import { inLanes, loadIn } from './steps/load.ts';

const STEPS = 5;

/** What a team adds to a step. Both kinds take turns on the same processes, so that drift falls on both alike. */
export const scenario: Scenario<'workflows' | 'concurrency' | 'rounds'> = {
  sizes: { workflows: 100, concurrency: 32, rounds: 10 },
  run: ({ workflows, concurrency, rounds }) =>
    onStage(async (stage) => {
      const loads = [
        await loadIn(stage, { org: 'bare', steps: STEPS }),
        await loadIn(stage, { org: 'teams', team: 'payments', steps: STEPS }),
      ];
      const perStep = new Map(loads.map((load) => [load, [] as number[]]));

      async function measure(): Promise<string> {
        // The first round warms up.
        for (let round = 0; round <= rounds; round++) {
          for (const load of round % 2 ? loads : loads.toReversed()) {
            const work = (): Promise<void> => inLanes(workflows, concurrency, () => load.runWorkflow());
            const cpu = await cpuMsDuring(withoutLoad(stage.processes), work);
            if (round > 0) perStep.get(load)?.push(sum(Object.values(cpu)) / (workflows * STEPS));
          }
        }
        const [bare = [], teams = []] = perStep.values();
        const added = teams.map((ms, round) => 100 * (ms / Number(bare[round]) - 1));
        const medians = [bare, teams, added].map((figures) => shown(quantile(figures, 0.5), 2));
        return table(['CPU ms a step, bare roles', 'With a team', 'Added, in percent'], [medians]);
      }

      return Promise.race([
        measure(),
        ...loads.map((load) => load.runAgents(concurrency, 'claim + complete')),
      ]);
    }),
};
