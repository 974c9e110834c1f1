import { applyHarness, type HeldRole, putTeam } from '@synod/contracts';
import { quantile, shown, sum, table } from './report.ts';
import { cpuMsDuring } from './resources.ts';
import type { Scenario } from './scenario.ts';
import { onStage, type Stage, withoutLoad } from './stage.ts';
import { chainOf, inLanes, Load } from './steps/load.ts';

const STEPS = 5;

/** An organisation of its own, whose callers hold their roles for a team with a budget and a cap, or else bare. */
async function loadOf({ callerIn }: Stage, org: string, team?: string): Promise<Load> {
  const admin = await callerIn(org, 'admin');
  await admin.call(applyHarness, { document: JSON.stringify(chainOf(STEPS)) });
  if (team)
    await admin.call(putTeam, {
      key: team,
      budget: { max_cost_usd: 1000, period: 'month' },
      max_leases: 10_000,
    });
  const callerAs = (role: string) => callerIn(org, (team ? `${role}@${team}` : role) as HeldRole);
  return new Load(await callerAs('operator'), await callerAs('worker'), STEPS);
}

/** What a team adds to a step. Both kinds take turns on the same processes, so that drift falls on both alike. */
export const scenario: Scenario<'workflows' | 'concurrency' | 'rounds'> = {
  sizes: { workflows: 100, concurrency: 32, rounds: 10 },
  run: ({ workflows, concurrency, rounds }) =>
    onStage(async (stage) => {
      const loads = [await loadOf(stage, 'bare'), await loadOf(stage, 'teams', 'payments')];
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
