import { installRestate, measureRestate } from './restate/measure.ts';
import type { Scenario } from './scenario.ts';
import { type Layout, layouts, onStage } from './stage.ts';
import { type Figures, figuresTable, outputsTable, ratiosTable } from './steps/figures.ts';
import { loadIn, type Mode } from './steps/load.ts';
import { measure, type Sizes } from './steps/measure.ts';
import { modelOutputs } from './steps/outputs.ts';
import { installTemporal, measureTemporal } from './temporal/measure.ts';
import { dispatches } from './temporal/server.ts';

function measureSynod(layout: Layout, mode: Mode, sizes: Sizes, large = false): Promise<Figures> {
  return onStage(
    async (stage) => {
      const load = await loadIn(stage, { org: 'bench', team: 'payments', steps: sizes.steps });
      const name = `${layout}, ${mode}${large ? ', 20 KB' : ''}`;
      return Promise.race([
        measure(name, () => load.runWorkflow(), sizes, stage.processes),
        load.runAgents(sizes.agents, mode, large ? modelOutputs() : undefined),
      ]);
    },
    { layout },
  );
}

/** Steps a second and hand-off latency, for workflows of empty steps, and what a large output adds. */
export const scenario: Scenario<keyof Sizes> = {
  sizes: { steps: 5, workflows: 300, concurrency: 64, agents: 64, rounds: 3, warmup: 100, serial: 100 },
  switches: ['alone', 'no-temporal', 'no-services', 'no-serve-all', 'no-outputs'],
  async run(sizes, switches) {
    const restate = switches.has('alone') ? undefined : installRestate();
    const temporal = restate && !switches.has('no-temporal') ? await installTemporal() : undefined;

    const columns: Figures[] = [];
    const pairs: [empty: Figures, large: Figures][] = [];
    for (const layout of layouts.filter((name) => !switches.has(`no-${name.replace(' ', '-')}`))) {
      const empty = await measureSynod(layout, 'claim + complete', sizes);
      if (!switches.has('no-outputs'))
        pairs.push([empty, await measureSynod(layout, 'claim + complete', sizes, true)]);
      columns.push(empty, await measureSynod(layout, 'claim_next', sizes));
    }
    const dispatched = restate && (await measureRestate(restate, 'dispatched', sizes));
    if (dispatched) columns.push(dispatched, await measureRestate(restate, 'inline', sizes));
    if (temporal) {
      for (const dispatch of dispatches) columns.push(await measureTemporal(temporal, dispatch, sizes));
    }

    const { steps, workflows, concurrency, agents } = sizes;
    return [
      `Workflows of ${steps} steps: ${workflows} a round, ${concurrency} at once, ${agents} agents.`,
      'Synod ran on MongoDB and NATS, and was called over MCP with the tokens of a team that has a budget and a cap.',
      figuresTable([...columns, ...pairs.map(([, large]) => large)]),
      ...(dispatched ? [ratiosTable(columns, dispatched)] : []),
      ...(pairs.length > 0 ? [outputsTable(pairs)] : []),
    ].join('\n\n');
  },
};
