import { type Arguments, dayOf, newKey, reportUsage, runStream } from '@synod/contracts';
import { type Backing, callOperation, systemClock } from '@synod/eventing';
import { Ledger, type Posting } from '@synod/projector/ledger';
import { createMetrics } from '@synod/telemetry';
import { log } from './backings.ts';
import type { Scenario } from './scenario.ts';
import { backingSwitches, compareSizes } from './two-sizes.ts';

const ORG = 'acme';
const RUNS_AT_ONCE = 500;
const DAY_MS = 86_400_000;
/** They share no factor, so 3,300 numbers in a row have every combination. */
const [DAYS, TEAMS, MODELS, HARNESSES] = [25, 11, 4, 3];
const GROUPS = DAYS * TEAMS * MODELS * HARNESSES;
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

/** What the bookkeeper posts for a run. */
function postingOf(number: number, group: number): Posting {
  const firstMs = Date.UTC(2020, 0);
  const line = {
    day: dayOf(firstMs + (group % DAYS) * DAY_MS),
    team: `team-${group % TEAMS}`,
    harness: `harness-${group % HARNESSES}`,
    model: `model-${group % MODELS}`,
    agent: 'ada',
    project: null,
    tokens: TOKENS,
    cost_micro_usd: 12_345,
    model_calls: 1,
  };
  return {
    source: { category: runStream.category, key: newKey(firstMs + number) },
    version: 1,
    spend: [line],
  };
}

/** A group's runs come one after another, so that a booking rewrites few sums. */
async function fill(backing: Backing, runs: number): Promise<void> {
  const ledger = new Ledger({ ...backing, clock: systemClock, log, metrics: createMetrics() });
  for (let first = 0; first < runs; first += RUNS_AT_ONCE) {
    const numbers = Array.from({ length: Math.min(RUNS_AT_ONCE, runs - first) }, (_, index) => first + index);
    await ledger.post(
      ORG,
      numbers.map((number) => postingOf(number, Math.floor((number * GROUPS) / runs))),
    );
  }
}

async function report({ bus }: Backing, runs: number, args: Arguments<typeof reportUsage>): Promise<void> {
  const caller = { org: ORG, principal: 'ada', roles: ['viewer' as const], groups: [] };
  const call = { key: '', operation: reportUsage.name, caller };
  const { total } = await callOperation(bus, reportUsage, { group_by: [], ...args }, call);
  const isRight = args.team ? total.tokens > 0 : total.tokens === runs * TOKENS;
  if (!isRight) throw new Error(`${runs} runs came to ${total.tokens} tokens.`);
}

/** What a report of usage costs. The runs' spend is posted to the ledger directly, which is far quicker than running them. */
export const scenario: Scenario<'runs' | 'calls'> = {
  sizes: { runs: 10_000, calls: 20 },
  switches: backingSwitches,
  run(sizes, switches) {
    if (sizes.runs < GROUPS)
      throw new Error(`--runs must be at least ${GROUPS}, so that both sizes have every group.`);
    const queries = Object.fromEntries(
      Object.entries(reports).map(([label, args]) => [
        label,
        (backing: Backing, runs: number) => report(backing, runs, args),
      ]),
    );
    return compareSizes({ heading: 'A report by', fill, queries }, sizes, switches);
  },
};
