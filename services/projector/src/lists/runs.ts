import {
  boundOf,
  checkCursor,
  findRuns,
  keyOf,
  listApprovals,
  listRuns,
  noneNamed,
  type Reach,
  type RunFilter,
  type RunStatus,
  reachOf,
  sortByTime,
  TIME_SORT_FORM,
  teamFilter,
} from '@synod/contracts';
import {
  callOperation,
  type Environment,
  fromStore,
  handle,
  handleMethod,
  type Match,
  type Route,
  type Selection,
} from '@synod/eventing';
import { harnessesView } from '../projections/harnesses.ts';
import { labelPairsOf, listedRun, NO_PARENT, runsView, type StoredRun } from '../projections/run-rows.ts';
import { approvalsView } from '../projections/runs.ts';
import { wordsOf } from '../words.ts';
import { readableBy } from './harnesses.ts';
import { page } from './page.ts';
import { ROWS_COMPARED, unknownValue } from './unknown-value.ts';

const NOTHING: Match = { any: [] };

/** `catchUp` resolves once the rows show every run that was stored before it was called. */
export function runLists(env: Environment, catchUp: () => Promise<void>): Route[] {
  return [
    handle(listRuns, async ({ limit, cursor, ...filter }, call) => {
      const reach = reachOf(call);
      const after = checkCursor(cursor, TIME_SORT_FORM);
      const query = { ...selectionOf(reach, filter), descending: true, after, limit };
      const { bodies, next_cursor } = await page(env, runsView, query);
      const warning = bodies.length === 0 ? await warningAbout(env, reach, filter) : undefined;
      return { runs: bodies.map(listedRun), next_cursor, warning };
    }),

    handleMethod(findRuns, async ({ reach, filter, statuses, cursor, limit }) => {
      const after = checkCursor(cursor, TIME_SORT_FORM);
      await fromStore(env.log, catchUp());
      const selection = selectionOf(reach, filter, statuses);
      const { bodies, next_cursor } = await page(env, runsView, { ...selection, after, limit });
      const [rest] = next_cursor
        ? await fromStore(env.log, env.views.sum(runsView, { ...selection, above: next_cursor }))
        : [];
      const warning = bodies.length === 0 ? await warningAbout(env, reach, filter) : undefined;
      return { run_ids: bodies.map(({ run_id }) => run_id), more: rest?.rows ?? 0, next_cursor, warning };
    }),

    handle(listApprovals, async (input, call) => {
      if (input.run_id !== undefined)
        return callOperation(env.bus, listApprovals, input, call, { service: 'orchestrator' });
      const { status, limit, cursor } = input;
      const after = checkCursor(cursor, TIME_SORT_FORM);
      const { bodies, next_cursor } = await page(env, approvalsView, {
        org: call.caller.org,
        where: { status, team: teamFilter(reachOf(call), input.team) },
        descending: true,
        after,
        limit,
      });
      return { approvals: bodies, next_cursor };
    }),
  ];
}

function selectionOf(reach: Reach, filter: RunFilter, statuses?: RunStatus[]): Selection<StoredRun> {
  const {
    status,
    harness_id,
    labels = {},
    parent_run_id,
    roots_only,
    created_after,
    created_before,
  } = filter;
  const { started_by, project, root_run_id } = filter;
  const parents = [parent_run_id, roots_only ? NO_PARENT : undefined].filter(
    (parent) => parent !== undefined,
  );
  const boundAt = (time: string | undefined, id: string): string | undefined =>
    time && sortByTime(Math.max(0, boundOf(time) ?? 0), id);
  return {
    org: reach.org,
    where: {
      team: teamFilter(reach, filter.team),
      words: searchFor(filter.search?.trim()),
      label_pairs: { all: labelPairsOf(labels) },
      root_run_id,
      parent: { all: parents },
      project,
      status: statuses ? { any: statuses } : status,
      ...(harness_id !== undefined && keyOf(harness_id) ? { harness_id } : { harness_key: harness_id }),
      started_by,
    },
    above: boundAt(created_after, '~'),
    below: boundAt(created_before, ''),
  };
}

/** The id of a run's step, work item or approval holds the run's key, and so finds the run too. */
function searchFor(text: string | undefined): Match | undefined {
  if (!text) return undefined;
  const words = wordsOf(keyOf(text) ?? text);
  return words.length > 0 ? { all: words } : NOTHING;
}

/** For a list that came out empty. */
async function warningAbout(env: Environment, reach: Reach, filter: RunFilter): Promise<string | undefined> {
  const { harness_id, project, started_by, team } = filter;
  const unknown = (
    field: keyof StoredRun,
    value: string | undefined,
    lack: string,
  ): Promise<string | undefined> =>
    unknownValue(
      env,
      runsView,
      { org: reach.org, where: { team: teamFilter(reach) } },
      { field, value, lack },
    );
  return (
    (harness_id && (await unknownHarness(env, reach, harness_id))) ??
    (await unknown('team', team, 'No run is of the team')) ??
    (await unknown('project', project, 'No run has the project')) ??
    (await unknown('started_by', started_by, 'No run was started by'))
  );
}

async function unknownHarness(
  env: Environment,
  reach: Reach,
  harness_id: string,
): Promise<string | undefined> {
  const runs = await page(env, runsView, { ...selectionOf(reach, { harness_id }), limit: 1 });
  if (runs.bodies.length > 0) return undefined;
  const { bodies, next_cursor } = await page(env, harnessesView, {
    org: reach.org,
    where: readableBy(reach),
    limit: ROWS_COMPARED,
  });
  const known = bodies.map(({ summary }) => summary);
  if (known.some((harness) => harness.key === harness_id || harness.harness_id === harness_id))
    return undefined;
  const lack = next_cursor ? 'No run is of the harness' : 'No harness has the key';
  return noneNamed(
    lack,
    harness_id,
    known.map(({ key }) => key),
  );
}
