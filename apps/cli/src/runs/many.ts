import { cancelRuns, isEmptyFilter, type RunTargets, retryRuns, type Steered } from '@synod/contracts';
import type { Context } from '../client/context.ts';
import { CommandError, exitCodes } from '../command-error.ts';
import { counted } from '../terminal/format.ts';
import { type FilterOptions, filterOf } from './filter.ts';
import * as one from './steer.ts';

type Options = FilterOptions & { dryRun?: boolean };

export async function cancel(
  context: Context,
  ids: string[],
  options: Options & Parameters<typeof one.cancel>[2],
): Promise<void> {
  const targets = targetsOf(ids, options);
  if (typeof targets === 'string') return one.cancel(context, targets, options);
  return steer(context, targets, 'cancelled', (page) =>
    context.call(cancelRuns, {
      ...page,
      reason: options.reason,
      close_pull_requests: options.closePullRequests,
    }),
  );
}

export async function retry(
  context: Context,
  ids: string[],
  options: Options & Parameters<typeof one.retry>[2],
): Promise<void> {
  const targets = targetsOf(ids, options);
  if (typeof targets === 'string') return one.retry(context, targets, options);
  const { step, watch, fromNode: from_node, ref, budget } = options;
  if (step !== undefined || watch)
    throw new CommandError('--step and --watch are for one run, without --dry-run.', exitCodes.usage);
  return steer(context, targets, 'retried', (page) =>
    context.call(retryRuns, { ...page, from_node, ref, budget }),
  );
}

/** Just the id, if one run is to be steered. */
function targetsOf(ids: string[], { dryRun: dry_run = false, ...options }: Options): RunTargets | string {
  const filter = filterOf(options);
  const [first] = ids;
  if (isEmptyFilter(filter) === (first === undefined))
    throw new CommandError('Give the ids of runs, or else a filter such as --label.', exitCodes.usage);
  if (first === undefined) return { filter, dry_run };
  return ids.length === 1 && !dry_run ? first : { run_ids: ids, dry_run };
}

async function steer(
  context: Context,
  targets: RunTargets,
  done: string,
  send: (page: RunTargets) => Promise<Steered>,
): Promise<void> {
  const [yes, no] = targets.dry_run ? ['would be', 'would not be'] : ['was', 'was not'];
  const results: Steered['results'] = [];
  let page: Steered | undefined;
  do {
    page = await send({ ...targets, cursor: page?.next_cursor ?? undefined });
    results.push(...page.results);
    // At once, so that a later call's failure does not hide what has been done.
    if (!context.wantsJson)
      context.out.print(
        page.results.map(({ run_id, error }) =>
          error ? `${run_id} ${no} ${done}. ${error.message} ${error.hint}` : `${run_id} ${yes} ${done}.`,
        ),
      );
  } while (page.next_cursor);

  context.answer({ ...page, matched: results.length, results }, () => []);
  context.warn(page.warning ?? (results.length === 0 ? 'No run passes the filter.' : undefined));
  const refused = results.filter(({ error }) => error && !error.details?.rejected).length;
  if (refused > 0)
    throw new CommandError(`${refused} of ${counted(results.length, 'run')} could not be ${done}.`);
  const count = results.filter(({ ok }) => ok).length;
  context.advise(
    targets.dry_run
      ? `${counted(count, 'run')} would be ${done}. Nothing was changed.`
      : `${counted(count, 'run')} ${done}.`,
  );
}
