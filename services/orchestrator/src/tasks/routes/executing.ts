import {
  type Call,
  everyTeamOf,
  finishTask,
  type Job,
  type JobProposal,
  reachOf,
  recordRevert,
  releaseTask,
  renewTask,
  startTask,
  taskMethods,
} from '@synod/contracts';
import { authorOf, handle, handleMethod, type Route, sha256 } from '@synod/eventing';
import { jobTarget, leasedJob, newJobToken } from '../../jobs.ts';
import type { Orchestrator } from '../../orchestrator.ts';
import { expireIfDue } from '../liveness.ts';
import { completed } from '../reports.ts';
import { reverterOf } from '../reverts.ts';
import {
  checkRevertible,
  currentTaskLease,
  finish,
  grant,
  isHeldWith,
  markStarted,
  release,
} from '../rules.ts';
import type { Task } from '../state.ts';
import { attemptTraceparentOf } from '../views.ts';

/** What the lease manager and the runners ask about a task. */
export function executingRoutes(orchestrator: Orchestrator): Route[] {
  const { env, tasks, heartbeats } = orchestrator;
  return [
    handleMethod(taskMethods.propose, async (proposal) => ({ job: await lease(orchestrator, proposal) })),

    handleMethod(taskMethods.fire, async ({ org, id }) => ({
      due_at_ms: await expireIfDue(orchestrator, jobTarget('task', everyTeamOf(org), id)),
    })),

    handle(startTask, async ({ lease_token, workspace_path }, call) => {
      const target = leasedJob('task', reachOf(call), lease_token);
      await tasks.change(target, authorOf(call), (task) => markStarted(task, lease_token, workspace_path));
      return {};
    }),

    handle(renewTask, async (input, call, signals) => {
      const { org } = call.caller;
      const { lease_token, tail = '', quiet_ms, waiting_for = null, usage, stopping, wait_ms } = input;
      const target = leasedJob('task', reachOf(call), lease_token);
      const output_at_ms = quiet_ms === undefined ? null : env.clock.now() - quiet_ms;
      const held = currentTaskLease(await tasks.read(target), lease_token);
      await heartbeats.renew(org, held, { tail, waiting_for, usage, output_at_ms });

      const hasNews = (task: Task): boolean =>
        task.end !== undefined || !isHeldWith(task, lease_token) || task.stop !== (stopping ?? undefined);
      const task = await tasks.waitFor(target, { ms: wait_ms, signals }, hasNews);
      currentTaskLease(task, lease_token);
      return { stop: task.stop ?? null };
    }),

    handle(releaseTask, async ({ lease_token }, call) => {
      await tasks.change(leasedJob('task', reachOf(call), lease_token), authorOf(call), (task) =>
        release(task, lease_token),
      );
      return {};
    }),

    handle(finishTask, async ({ lease_token, status, error = null, changes_known, findings, logs }, call) => {
      const target = leasedJob('task', reachOf(call), lease_token);
      const held = await tasks.read(target);
      if (!isHeldWith(held, lease_token)) throw target.missing();
      const uploads = [
        findings.change_set ?? [],
        ...findings.artifacts.map(({ artifact_id }) => artifact_id),
      ].flat();
      const report =
        status === 'INTERRUPTED'
          ? completed({ findings, logs }, (await tasks.latest(target.org, held)).report)
          : { findings, logs };
      const usage = report.findings.usage ?? undefined;
      const [report_id] = await Promise.all([
        tasks.reports.store(target.org, target.key, report),
        shareWithOwner(orchestrator, call, held, uploads),
      ]);
      await tasks.change(target, authorOf(call), (task) =>
        finish(task, lease_token, { status, error, report_id, changes_known, usage }),
      );
      return {};
    }),

    handle(recordRevert, async ({ run_id, files, backup_artifact_id = null }, call) => {
      const target = jobTarget('task', reachOf(call), run_id);
      await shareWithOwner(
        orchestrator,
        call,
        await tasks.read(target),
        backup_artifact_id ? [backup_artifact_id] : [],
      );
      const author = (await reverterOf(orchestrator.env, target.org, run_id)) ?? {
        ...authorOf(call),
        audit: { details: {} },
      };
      await tasks.change(target, author, (task) =>
        checkRevertible(task) && !task.revert ? [{ type: 'TaskReverted', files, backup_artifact_id }] : [],
      );
      return {};
    }),
  ];
}

async function lease({ tasks }: Orchestrator, { call, job_id, ...holder }: JobProposal): Promise<Job | null> {
  const target = jobTarget('task', reachOf(call), job_id);
  const lease_token = newJobToken(target);
  const actor = { principal: call.caller.principal, agent_id: holder.runner };
  const task = await tasks.change(target, { actor }, (queued, nowMs) =>
    grant(queued, { ...holder, token_hash: sha256(lease_token) }, nowMs),
  );
  if (!isHeldWith(task, lease_token)) return null;
  return {
    kind: 'task',
    id: job_id,
    lease_token,
    traceparent: attemptTraceparentOf(task),
    team: task.summary.team,
    order: task.order,
  };
}

/** A runner can pass on only what it uploaded itself, and not from a work item's lease. */
async function shareWithOwner(
  { artifacts }: Orchestrator,
  { caller }: Call,
  task: Task,
  ids: string[],
): Promise<void> {
  const { org, principal } = caller;
  await Promise.all(
    ids.map(async (id) => {
      const artifact = await artifacts.find(org, id);
      if (artifact?.created_by !== principal || artifact.work_item_id !== undefined) return;
      await artifacts.share(org, id, [task.summary.started_by], { principal }, task.summary.team);
    }),
  );
}
