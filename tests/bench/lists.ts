import {
  type HeldRole,
  isoTime,
  listRuns,
  newKey,
  type RunEventOf,
  type RunFilter,
  sortByTime,
} from '@synod/contracts';
import { type Backing, callOperation, type Row, systemClock } from '@synod/eventing';
import { startProjector } from '@synod/projector';
import { createdRow, runsView, type StoredRun } from '@synod/projector/run-rows';
import { createMetrics } from '@synod/telemetry';
import { backings, log } from './backings.ts';
import { quantile, shown, table } from './report.ts';
import type { Scenario } from './scenario.ts';

const ORG = 'acme';
const FLEET = 400;
const PAGE = 20;
const ROWS_AT_ONCE = 1000;

const startOf = (number: number): number => Date.UTC(2030, 0) + number * 1000;

/** Each fills a page. The first fleet's runs are the oldest, which a scan from the newest would reach last. */
const filters: Record<string, RunFilter & { as?: HeldRole[] }> = {
  Status: { status: 'failed' },
  'Two labels and a status': { labels: { env: 'prod', fleet: '0' }, status: 'failed' },
  'A common word and a rare one': { search: 'bump package0' },
  'Harness, project and period': {
    harness_id: 'bump',
    project: 'shop-1',
    created_before: isoTime(startOf(FLEET)),
  },
  "A small team's member": { as: ['viewer@team-0'] },
  'A member of two teams, and a status': { as: ['viewer@team-0', 'viewer@team-1'], status: 'failed' },
  "A large team's member": { as: ['viewer@large'] },
};

function rowOf(number: number): Row<StoredRun> {
  const [at_ms, fleet] = [startOf(number), String(Math.floor(number / FLEET))];
  const id = newKey(at_ms);
  const created = {
    harness_id: 'harness_1',
    harness_key: 'bump',
    title: `Bump package${fleet}`,
    team: number < 2 * FLEET ? `team-${fleet}` : 'large',
    labels: { env: 'prod', fleet },
    workspace: { project: `shop-${number % 10}` },
    trace_id: id,
  } as unknown as RunEventOf<'RunCreated'>;
  const row = createdRow(id, created, { version: 1, at_ms, actor: { principal: 'ada' } });
  const status = number % 10 === 0 ? 'failed' : 'completed';
  return { org: ORG, id, version: 1, sort: sortByTime(at_ms, id), body: { ...row, status } };
}

/** The median time of each filter's list, at `runs` and at ten times that. */
async function measure(backing: Backing, runs: number, calls: number): Promise<number[][]> {
  const projector = await startProjector({ ...backing, clock: systemClock, log, metrics: createMetrics() });

  async function medianMs({ as: roles = ['admin'], ...filter }: (typeof filters)[string]): Promise<number> {
    const call = {
      key: '',
      operation: listRuns.name,
      caller: { org: ORG, principal: 'ada', roles, groups: [] },
    };
    const times: number[] = [];
    while (times.length < 2 * calls) {
      const startMs = performance.now();
      const page = await callOperation(backing.bus, listRuns, { ...filter, limit: PAGE }, call);
      times.push(performance.now() - startMs);
      if (page.runs.length !== PAGE) throw new Error(`${JSON.stringify(filter)} found ${page.runs.length}.`);
    }
    // The first half warms up.
    return quantile(times.slice(calls), 0.5);
  }

  const medians: number[][] = [];
  try {
    let stored = 0;
    for (const size of [runs, 10 * runs]) {
      while (stored < size) {
        const length = Math.min(ROWS_AT_ONCE, size - stored);
        await backing.views.put(
          runsView,
          Array.from({ length }, () => rowOf(stored++)),
        );
      }
      const ofSize: number[] = [];
      for (const filter of Object.values(filters)) ofSize.push(await medianMs(filter));
      medians.push(ofSize);
    }
    return medians;
  } finally {
    await projector.stop();
  }
}

/** What a filtered list costs the projector. The runs' rows are written directly, which is far quicker than running them. */
export const scenario: Scenario<'runs' | 'calls'> = {
  sizes: { runs: 10_000, calls: 100 },
  async run({ runs, calls }) {
    if (runs < 3 * FLEET) throw new Error(`--runs must be at least ${3 * FLEET}.`);
    const rows: string[][] = [];
    for (const [backing, on] of Object.entries(backings)) {
      console.error(`Measuring: ${backing}...`);
      const [small = [], large = []] = await on((opened) => measure(opened, runs, calls));
      for (const [at, label] of Object.keys(filters).entries())
        rows.push([
          backing,
          label,
          ...[small[at], large[at], Number(large[at]) / Number(small[at])].map((figure) => shown(figure, 2)),
        ]);
    }
    return table(['Backing', `A page of ${PAGE}, by`, `ms at ${runs}`, `ms at ${10 * runs}`, 'Ratio'], rows);
  },
};
