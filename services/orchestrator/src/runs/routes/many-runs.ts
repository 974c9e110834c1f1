import {
  type Call,
  cancelRuns,
  findRuns,
  hasEnded,
  isEmptyFilter,
  limits,
  type Reach,
  Refusal,
  type RunEvent,
  type RunStatus,
  type RunTargets,
  reachOf,
  retryRuns,
  runStatus,
  type Steered,
} from '@synod/contracts';
import { authorOf, callMethod, handle, type Idempotency, idempotencyOf, type Route } from '@synod/eventing';
import { forEachTarget } from '../../bulk.ts';
import type { Orchestrator } from '../../orchestrator.ts';
import { cancelAsAsked } from '../engine/lifecycle.ts';
import { runTarget } from '../engine/runs.ts';
import { wasRejected } from '../failures.ts';
import { retry } from '../retry/retry.ts';
import type { Run } from '../state.ts';

interface Steering {
  /** Those that a filter finds, unless it names a status of its own. */
  statuses: RunStatus[];
  decide(run: Run): RunEvent[];
  idempotency?(runId: string): Idempotency | undefined;
}

export function manyRunsRoutes(orchestrator: Orchestrator): Route[] {
  return [
    handle(cancelRuns, (input, call) =>
      steerMany(orchestrator, input, call, {
        statuses: runStatus.options.filter((status) => !hasEnded(status)),
        decide: (run) => cancelAsAsked(run, input),
      }),
    ),

    handle(retryRuns, ({ from_node, ref, budget, idempotency_key: key, ...targets }, call) => {
      const request = { from_node, ref, budget };
      return steerMany(orchestrator, targets, call, {
        statuses: ['failed'],
        decide(run) {
          if (run.phase === 'failed' && wasRejected(run)) throw rejectionStands();
          return retry(run, request, call.caller);
        },
        idempotency: (runId) =>
          idempotencyOf(call, { ...request, idempotency_key: key && `${key}/${runId}` }),
      });
    }),
  ];
}

function rejectionStands(): Refusal {
  return new Refusal(
    'state.conflict',
    'A person rejected this run, so it was skipped.',
    'Read why, and retry it by itself with council.retry_step.',
    { rejected: true },
  );
}

async function steerMany(
  orchestrator: Orchestrator,
  targets: RunTargets,
  call: Call,
  steering: Steering,
): Promise<Steered> {
  const { env, runs } = orchestrator;
  const reach = reachOf(call);
  const { filter, dry_run } = targets;
  const statuses = filter?.status ? [filter.status] : steering.statuses;
  const { run_ids, more, ...rest } = await find(orchestrator, reach, targets, statuses);

  // A row may lag behind its run. Of all that a filter asks, only the status can have changed.
  const movedOn = new Set<string>();
  function decide(run: Run): RunEvent[] {
    movedOn.delete(run.id);
    if (!filter || statuses.includes(run.status)) return steering.decide(run);
    movedOn.add(run.id);
    throw new Refusal('state.conflict', `The run is ${run.status}.`, 'It no longer passes the filter.');
  }

  const tried = await forEachTarget(
    env.log,
    run_ids,
    (run_id) => ({ run_id }),
    async (runId) => {
      const target = runTarget(reach, runId);
      const idempotency = steering.idempotency?.(runId);
      if (dry_run) await runs.read(target, decide);
      else await runs.change(target, { ...authorOf(call), idempotency, decide, answer: () => ({}) });
      return {};
    },
  );
  const results = tried.filter(({ run_id }) => !movedOn.has(run_id));
  return { matched: results.length + more, results, ...rest };
}

async function find(
  { env }: Orchestrator,
  reach: Reach,
  { run_ids, filter, cursor }: RunTargets,
  statuses: RunStatus[],
) {
  if (run_ids && !filter && cursor === undefined)
    return { run_ids: [...new Set(run_ids)], more: 0, next_cursor: null };
  if (filter && !run_ids && !isEmptyFilter(filter))
    return callMethod(
      env.bus,
      findRuns,
      { reach, filter, statuses, cursor, limit: limits.bulk_targets.max },
      reach.org,
    );
  throw new Refusal(
    'input.invalid',
    run_ids
      ? 'run_ids goes with neither filter nor cursor.'
      : 'No run is named, and an empty filter would take every one.',
    'Give run_ids, or else a filter with at least one condition. Nothing was changed.',
  );
}
