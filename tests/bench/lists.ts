import {
  type HeldRole,
  isoTime,
  listRuns,
  newKey,
  type RunEventOf,
  type RunFilter,
  sortByTime,
} from '@synod/contracts';
import { type Backing, callOperation, type Row } from '@synod/eventing';
import { createdRow, runsView, type StoredRun } from '@synod/projector/run-rows';
import type { Scenario } from './scenario.ts';
import { backingSwitches, compareSizes } from './two-sizes.ts';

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

async function fill({ views }: Backing, runs: number): Promise<void> {
  for (let stored = 0; stored < runs; ) {
    const length = Math.min(ROWS_AT_ONCE, runs - stored);
    await views.put(
      runsView,
      Array.from({ length }, () => rowOf(stored++)),
    );
  }
}

async function list(
  { bus }: Backing,
  { as: roles = ['admin'], ...filter }: (typeof filters)[string],
): Promise<void> {
  const call = {
    key: '',
    operation: listRuns.name,
    caller: { org: ORG, principal: 'ada', roles, groups: [] },
  };
  const page = await callOperation(bus, listRuns, { ...filter, limit: PAGE }, call);
  if (page.runs.length !== PAGE) throw new Error(`${JSON.stringify(filter)} found ${page.runs.length}.`);
}

/** What a filtered list costs the projector. The runs' rows are written directly, which is far quicker than running them. */
export const scenario: Scenario<'runs' | 'calls'> = {
  sizes: { runs: 10_000, calls: 200 },
  switches: backingSwitches,
  run(sizes, switches) {
    if (sizes.runs < 3 * FLEET) throw new Error(`--runs must be at least ${3 * FLEET}.`);
    const queries = Object.fromEntries(
      Object.entries(filters).map(([label, filter]) => [label, (backing: Backing) => list(backing, filter)]),
    );
    return compareSizes({ heading: `A page of ${PAGE}, by`, fill, queries }, sizes, switches);
  },
};
