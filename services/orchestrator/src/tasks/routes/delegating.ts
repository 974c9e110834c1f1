import {
  type Call,
  checkPayload,
  getTaskResult,
  getTaskStatus,
  type Input,
  type JsonObject,
  runSubagent,
  taskIdOf,
  teamFor,
  type Waiting,
} from '@synod/contracts';
import { authorOf, handle, idempotencyOf, type Route } from '@synod/eventing';
import { beginTrace, contextOf, formatTraceparent } from '@synod/telemetry';
import { ownJob } from '../../jobs.ts';
import type { Heartbeat } from '../../liveness/heartbeats.ts';
import type { Orchestrator } from '../../orchestrator.ts';
import { checkTeamBudget, holdOn } from '../../teams/budgets.ts';
import { placeTask } from '../placement.ts';
import { reportOf } from '../reports.ts';
import { isReverting } from '../reverts.ts';
import type { Task } from '../state.ts';
import { queueReasonOf, resultOf, standingOf, taskProgressOf, taskWarningsOf } from '../views.ts';

/** Starting a task and reading it. */
export function delegatingRoutes(orchestrator: Orchestrator): Route[] {
  const { env, tasks } = orchestrator;
  return [
    handle(runSubagent, async ({ wait_ms, ...request }: Waiting<typeof runSubagent>, call, signals) => {
      const target = ownJob('task', call, await queueTask(orchestrator, request, call));
      const task = await tasks.waitFor(target, { ms: wait_ms, signals });
      const { agent, task_name, agent_path } = task.summary;
      return {
        ...standingOf(task),
        agent,
        task_name,
        agent_path,
        timed_out: request.wait_for_result && !task.end,
        warnings: taskWarningsOf(task.order),
        ...(task.end && resultOf(task, await tasks.reports.of(target.org, task))),
      };
    }),

    handle(getTaskStatus, async ({ run_id, wait_ms, detail }, call, signals) => {
      const { org } = call.caller;
      const task = await tasks.waitFor(ownJob('task', call, run_id), { ms: wait_ms, signals });
      const { report, heartbeat } = await tasks.latest(org, task);
      const isQueued = task.summary.status === 'QUEUED';
      return {
        ...taskProgressOf(task, { heartbeat, report }, env.clock.now()),
        queue_reason: isQueued ? await whyQueued(orchestrator, org, task, heartbeat) : null,
        ...(detail && task.summary),
        ...(detail && task.end && resultOf(task, report)),
      };
    }),

    handle(getTaskResult, async ({ run_id, include_output, raw }, call) => {
      const { caller } = call;
      const task = await tasks.read(ownJob('task', call, run_id));
      const { report } = await tasks.latest(caller.org, task);
      const { summary, order, workspace_path = null, end = null, revert = null } = task;
      const record = { ...summary, order, workspace_path, end, revert, findings: report.findings };
      return {
        ...summary,
        ...standingOf(task),
        ...resultOf(task, report),
        revert_pending: !!end && !revert && (await isReverting(env, caller.org, summary.run_id)),
        backup_artifact_id: revert?.backup_artifact_id ?? null,
        ...(include_output && (end ? report : reportOf()).logs),
        ...(raw && { raw: record as JsonObject }),
      };
    }),
  ];
}

async function whyQueued(
  { env, runners }: Orchestrator,
  org: string,
  task: Task,
  heartbeat: Heartbeat | undefined,
): Promise<string> {
  const { team } = task.summary;
  const hold = task.lease ? undefined : await holdOn(env, org, team);
  return hold?.message ?? queueReasonOf(task, heartbeat, await runners.serving(org, team));
}

/** Resolves to the task's id. A gateway that is stopping repeats the call with the same key, to no effect. */
async function queueTask(
  orchestrator: Orchestrator,
  request: Input<typeof runSubagent>,
  call: Call,
): Promise<string> {
  const { repository } = orchestrator.tasks;
  const { org } = call.caller;
  // How long the caller waits is no part of what it asks for.
  const { wait_for_result: _waits, timeout_sec: _timeout, ...asked } = request;
  const idempotency = idempotencyOf(call, asked);
  const first = await repository.firstAnswer(org, idempotency);
  if (typeof first === 'string') return first;
  if (await repository.read(org, call.key, ({ task }) => task !== undefined)) return taskIdOf(call.key);

  checkPayload(request.prompt, 'The prompt');
  const team = teamFor(call, request.team);
  await checkTeamBudget(orchestrator, org, team);
  const placement = await placeTask(orchestrator, { ...request, team }, call);
  const trace = beginTrace(orchestrator.env.tracer, call);
  const traceparent = formatTraceparent(contextOf(trace, taskIdOf(call.key)));
  return repository.execute({
    ...authorOf(call),
    tracestate: call.tracestate,
    org,
    key: call.key,
    idempotency,
    isNew: true,
    decide: ({ task }) => (task ? [] : [{ type: 'TaskQueued', ...placement, team, traceparent }]),
    answer: () => taskIdOf(call.key),
  });
}
