import { setTimeout as sleep } from 'node:timers/promises';
import {
  DEFAULT_WAIT_MS,
  getRun,
  hasEnded,
  listRuns,
  listSteps,
  type RunRow,
  type StepView,
} from '@synod/contracts';
import type { Context } from '../client/context.ts';
import { printList, readPages } from '../client/listing.ts';
import { POLL_GAP_MS } from '../client/patience.ts';
import { spending, status } from '../terminal/format.ts';
import { teamColumn, timeColumn } from '../terminal/table.ts';
import { type FilterOptions, filterOf } from './filter.ts';
import { labelsText, pullRequestText, runLines, versionName } from './view.ts';

export function list(context: Context, options: FilterOptions & { limit: number }): Promise<void> {
  return printList<'runs', RunRow>(context, {
    field: 'runs',
    limit: options.limit,
    page: (paging) => context.call(listRuns, { ...filterOf(options), ...paging }),
    columns: [
      { heading: 'ID', cell: ({ run_id }) => run_id },
      { heading: 'STATUS', cell: (run) => status(run.status) },
      { heading: 'HARNESS', cell: versionName, isProse: true },
      { heading: 'TITLE', cell: ({ title }) => title ?? '', isProse: true },
      timeColumn('STARTED', ({ created_at }) => created_at),
      {
        heading: 'COST',
        cell: ({ cost_usd }) => spending({ tokens: 0, cost_usd }),
        plain: ({ cost_usd }) => String(cost_usd),
      },
      {
        heading: 'ERROR',
        cell: ({ error }) => (error ? `${error.code}: ${error.message}` : ''),
        isProse: true,
      },
      { heading: 'LABELS', cell: labelsText, isProse: true },
      teamColumn,
      { heading: 'PULL REQUEST', cell: pullRequestText, isProse: true, isOptional: true },
    ],
    whenEmpty: 'No runs were found.',
  });
}

export async function get(
  context: Context,
  run_id: string,
  options: { all?: boolean; wait?: boolean },
): Promise<void> {
  for (;;) {
    const run = await context.call(getRun, {
      run_id,
      wait_ms: options.wait ? DEFAULT_WAIT_MS : undefined,
    });
    if (!options.wait || hasEnded(run.status) || run.status === 'waiting_for_user') {
      if (options.all && run.steps.length < run.steps_total) run.steps = await allSteps(context, run_id);
      return context.answer(run, () => runLines(context.out, run, options));
    }
    await sleep(POLL_GAP_MS);
  }
}

async function allSteps(context: Context, run_id: string): Promise<StepView[]> {
  const read = await readPages<'steps', StepView>('steps', (paging) =>
    context.call(listSteps, { run_id, ...paging }),
  );
  return read.entries;
}
