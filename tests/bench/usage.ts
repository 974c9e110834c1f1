import { randomUUID } from 'node:crypto';
import { type Arguments, newKey, reportUsage, runStream } from '@synod/contracts';
import { type Backing, type Commit, callOperation, systemClock } from '@synod/eventing';
import { startProjector } from '@synod/projector';
import { createMetrics } from '@synod/telemetry';
import { backings, log } from './backings.ts';
import { quantile, shown, table } from './report.ts';
import type { Scenario } from './scenario.ts';

const ORG = 'acme';
const RUNS_AT_ONCE = 500;
const DAY_MS = 86_400_000;
/** They share no factor, so 3,300 runs in a row have every combination. */
const [DAYS, TEAMS, MODELS, HARNESSES] = [25, 11, 4, 3];
const TOKENS = 1000;

const reports: Record<string, Arguments<typeof reportUsage>> = {
  Team: { group_by: ['team'] },
  'Day and model': { group_by: ['day', 'model'] },
  'Harness, for one team and week': {
    group_by: ['harness'],
    team: 'team-0',
    from: '2020-01-08',
    to: '2020-01-14',
  },
};

/** All of a run that bears on its spend, in one commit. */
function runOf(number: number): Commit {
  const at_ms = Date.UTC(2020, 0) + (number % DAYS) * DAY_MS;
  const key = newKey(at_ms);
  const lease = { work_item_id: `work_${key}_1`, attempt: 1 };
  const events = [
    {
      type: 'RunCreated',
      ...{
        harness_id: 'harness_1',
        harness_key: `harness-${number % HARNESSES}`,
        title: null,
        trace_id: key,
      },
      team: `team-${number % TEAMS}`,
    },
    {
      type: 'LeaseGranted',
      ...lease,
      agent: { principal: 'ada', agent_id: 'ada' },
      model: `model-${number % MODELS}`,
    },
    { type: 'UsageReported', ...lease, usage: { tokens: TOKENS, cost_micro_usd: 12_345, model_calls: 1 } },
  ];
  const stream = { org: ORG, category: runStream.category, key };
  return {
    ...stream,
    version: 1,
    id: randomUUID(),
    schema_version: 1,
    at_ms,
    actor: { principal: 'ada' },
    events,
  };
}

/** The median time of each report, at `runs` and at ten times that. */
async function measure(backing: Backing, runs: number, calls: number): Promise<number[][]> {
  const caller = { org: ORG, principal: 'ada', roles: ['viewer' as const], groups: [] };
  const report = (args: Arguments<typeof reportUsage>) =>
    callOperation(
      backing.bus,
      reportUsage,
      { group_by: [], ...args },
      { key: '', operation: reportUsage.name, caller },
    );

  const medians: number[][] = [];
  let stored = 0;
  for (const size of [runs, 10 * runs]) {
    while (stored < size) {
      const length = Math.min(RUNS_AT_ONCE, size - stored);
      await Promise.all(Array.from({ length }, () => backing.events.append(runOf(stored++))));
    }
    // A projector has caught up by the time that it has started.
    const projector = await startProjector({ ...backing, clock: systemClock, log, metrics: createMetrics() });
    try {
      const { total } = await report({});
      if (total.tokens !== size * TOKENS) throw new Error(`${size} runs came to ${total.tokens} tokens.`);
      const ofSize: number[] = [];
      for (const args of Object.values(reports)) {
        const times: number[] = [];
        while (times.length < 2 * calls) {
          const startMs = performance.now();
          await report(args);
          times.push(performance.now() - startMs);
        }
        // The first half warms up.
        ofSize.push(quantile(times.slice(calls), 0.5));
      }
      medians.push(ofSize);
    } finally {
      await projector.stop();
    }
  }
  return medians;
}

/** What a report of usage costs. The runs' commits are stored directly, and the projector books them as any others. */
export const scenario: Scenario<'runs' | 'calls'> = {
  sizes: { runs: 10_000, calls: 20 },
  switches: ['embedded', 'cluster'],
  async run({ runs, calls }, switches) {
    const groups = DAYS * TEAMS * MODELS * HARNESSES;
    if (runs < groups)
      throw new Error(`--runs must be at least ${groups}, so that both sizes have every group.`);
    const rows: string[][] = [];
    for (const [backing, on] of Object.entries(backings)) {
      if (switches.size > 0 && !switches.has(backing.toLowerCase())) continue;
      console.error(`Measuring: ${backing}...`);
      const [small = [], large = []] = await on((opened) => measure(opened, runs, calls));
      for (const [at, label] of Object.keys(reports).entries()) {
        const figures = [small[at], large[at], Number(large[at]) / Number(small[at])];
        rows.push([backing, label, ...figures.map((figure) => shown(figure, 2))]);
      }
    }
    return table(['Backing', 'A report by', `ms at ${runs} runs`, `ms at ${10 * runs}`, 'Ratio'], rows);
  },
};
