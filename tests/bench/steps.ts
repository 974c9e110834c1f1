import { applyHarness } from '@synod/contracts';
import type { Scenario } from './scenario.ts';
import { onStage } from './stage.ts';
import { type Figures, figuresTable } from './steps/figures.ts';
import { chainOf, Load, type Mode, modes } from './steps/load.ts';
import { measure, type Sizes } from './steps/measure.ts';
import { installTemporal, measureTemporal } from './temporal/measure.ts';
import { dispatches } from './temporal/server.ts';

function measureSynod(mode: Mode, sizes: Sizes): Promise<Figures> {
  return onStage(async ({ callerWith, processes }) => {
    const operator = await callerWith('builder', 'operator');
    await operator.call(applyHarness, { document: JSON.stringify(chainOf(sizes.steps)) });
    const load = new Load(operator, await callerWith('worker'), sizes.steps);
    return Promise.race([
      measure(mode, () => load.runWorkflow(), sizes, processes),
      load.runAgents(sizes.agents, mode),
    ]);
  });
}

/** Steps a second and hand-off latency, for workflows of empty steps. */
export const scenario: Scenario<keyof Sizes> = {
  sizes: { steps: 5, workflows: 300, concurrency: 64, agents: 64, rounds: 3, warmup: 100, serial: 100 },
  switches: ['alone'],
  async run(sizes, switches) {
    const temporal = switches.has('alone') ? undefined : await installTemporal();
    const columns: Figures[] = [];
    for (const mode of modes) {
      console.error(`Measuring Synod with ${mode}...`);
      columns.push(await measureSynod(mode, sizes));
    }
    if (temporal) {
      for (const dispatch of dispatches) {
        console.error(`Measuring Temporal with ${dispatch} dispatch...`);
        columns.push(await measureTemporal(temporal, dispatch, sizes));
      }
    }
    const { steps, workflows, concurrency, agents } = sizes;
    const load = `Workflows of ${steps} empty steps: ${workflows} a round, ${concurrency} at once, ${agents} agents.`;
    const stage = 'Synod ran as separate services on MongoDB and NATS, and was called over MCP with tokens.';
    return `${load}\n${stage}\n\n${figuresTable(columns)}`;
  },
};
