import {
  type Call,
  cancelSubagentRun,
  forceCancelSubagentRun,
  isRefusal,
  type Output,
  openJobs,
  reconcileTasks,
  revertChanges,
  revertSubagentRun,
  type Waiting,
} from '@synod/contracts';
import { authorOf, callMethod, handle, type Route, type Signals } from '@synod/eventing';
import { ownJob } from '../../jobs.ts';
import type { Orchestrator } from '../../orchestrator.ts';
import { closeIfOrphaned } from '../liveness.ts';
import { whileReverting } from '../reverts.ts';
import { checkRevertible, requestStop } from '../rules.ts';
import type { Task } from '../state.ts';
import { keptOf, standingOf } from '../views.ts';

/** A runner that is there has killed its agent by then. */
const KILL_MS = 500;
/** For the revert itself, once it has its turn. */
const REVERT_MS = 10_000;

type Cancellation = Output<typeof cancelSubagentRun>;

/** Stopping a task and undoing it. */
export function steeringRoutes(orchestrator: Orchestrator): Route[] {
  const { env, tasks, runners } = orchestrator;
  return [
    handle(
      cancelSubagentRun,
      async ({ run_id, wait_ms }: Waiting<typeof cancelSubagentRun>, call, signals) => {
        const target = ownJob('task', call, run_id);
        await tasks.change(target, authorOf(call), (task) => requestStop(task, false));
        return cancellationOf(await tasks.waitFor(target, { ms: wait_ms, signals }));
      },
    ),

    handle(forceCancelSubagentRun, (input, call, signals) => forceCancel(orchestrator, input, call, signals)),

    handle(reconcileTasks, async (_, call) => {
      const { org } = call.caller;
      const { jobs } = await callMethod(env.bus, openJobs, { org }, org);
      const closed = await Promise.all(
        jobs.filter(({ leased }) => leased).map(({ id }) => closeIfOwnOrphan(orchestrator, id, call)),
      );
      return { reconciled: closed.flatMap((task) => (task ? [standingOf(task)] : [])) };
    }),

    handle(revertSubagentRun, async (input: Waiting<typeof revertSubagentRun>, call) => {
      const { caller } = call;
      const { run_id, dry_run, wait_ms = 0 } = input;
      const task = await tasks.read(ownJob('task', call, run_id));
      const lease = checkRevertible(task);
      const { findings } = await tasks.reports.of(caller.org, task);
      const answer = { run_id, dry_run, already_reverted: task.revert !== undefined, ...keptOf(findings) };
      if (!lease || task.revert || findings.diff_summary.files + findings.index_changes.length === 0) {
        return {
          ...answer,
          reverted_files: [],
          reverted_index: [],
          backup_artifact_id: task.revert?.backup_artifact_id ?? null,
        };
      }
      const runner = { runner_id: lease.runner_id, name: lease.runner };
      const request = { run_id, workspace_path: task.workspace_path ?? '', dry_run, wait_ms };
      const limitMs = wait_ms + REVERT_MS;
      const ask = () => runners.ask(caller.org, runner, revertChanges, request, limitMs);
      const done = await (dry_run
        ? ask()
        : whileReverting(
            env,
            { org: caller.org, id: task.summary.run_id, limitMs, author: authorOf(call) },
            ask,
          ));
      return { ...answer, ...done, warnings: [...answer.warnings, ...done.warnings] };
    }),
  ];
}

function cancellationOf(task: Task): Cancellation {
  return { ...standingOf(task), cancel_requested: task.stop !== undefined, runner: task.summary.runner };
}

async function forceCancel(
  orchestrator: Orchestrator,
  { run_id, wait_ms = 0 }: Waiting<typeof forceCancelSubagentRun>,
  call: Call,
  signals: Signals,
): Promise<Cancellation> {
  const { tasks } = orchestrator;
  const target = ownJob('task', call, run_id);
  await tasks.change(target, authorOf(call), (task) => requestStop(task, true));
  await tasks.waitFor(target, { ms: Math.min(wait_ms, KILL_MS), signals });
  await closeIfOrphaned(orchestrator, target, { ...authorOf(call), audit: undefined });
  return cancellationOf(await tasks.waitFor(target, { ms: wait_ms, signals }));
}

async function closeIfOwnOrphan(
  orchestrator: Orchestrator,
  id: string,
  call: Call,
): Promise<Task | undefined> {
  try {
    return await closeIfOrphaned(orchestrator, ownJob('task', call, id), authorOf(call));
  } catch (error) {
    if (isRefusal(error, 'not_found', 'auth.forbidden')) return undefined;
    throw error;
  }
}
