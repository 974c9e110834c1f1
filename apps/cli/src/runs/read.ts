import { setTimeout as sleep } from 'node:timers/promises';
import {
  DEFAULT_WAIT_MS,
  getRun,
  hasEnded,
  listRuns,
  listSteps,
  type RunStatus,
  type RunSummary,
  type StepView,
} from '@synod/contracts';
import type { Context } from '../client/context.ts';
import { LARGEST_PAGE, printList } from '../client/listing.ts';
import { POLL_GAP_MS } from '../client/patience.ts';
import { status } from '../terminal/format.ts';
import { timeColumn } from '../terminal/table.ts';
import { runLines, versionName } from './view.ts';

export function list(
  context: Context,
  options: { status?: RunStatus; harness?: string; limit: number },
): Promise<void> {
  return printList<'runs', RunSummary>(context, {
    field: 'runs',
    limit: options.limit,
    page: (paging) =>
      context.call(listRuns, { status: options.status, harness_id: options.harness, ...paging }),
    columns: [
      { heading: 'ID', cell: ({ run_id }) => run_id },
      { heading: 'STATUS', cell: (run) => status(run.status) },
      { heading: 'HARNESS', cell: versionName, isProse: true },
      { heading: 'TITLE', cell: ({ title }) => title ?? '', isProse: true },
      timeColumn('STARTED', ({ created_at }) => created_at),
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
  const steps: StepView[] = [];
  let cursor: string | undefined;
  do {
    const page = await context.call(listSteps, { run_id, limit: LARGEST_PAGE, cursor });
    steps.push(...page.steps);
    cursor = page.next_cursor ?? undefined;
  } while (cursor);
  return steps;
}
