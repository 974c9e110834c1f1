import { posix } from 'node:path';
import {
  type Call,
  type Input,
  need,
  type RunnerProfile,
  type runSubagent,
  type TaskOrder,
} from '@synod/contracts';
import type { Orchestrator } from '../orchestrator.ts';
import { findHosts } from '../runners/hosts.ts';
import { runnersWithAgent, runnersWithProject, strictRunners } from '../runners/offers.ts';
import { nothingToResume, threadKeyOf } from './threads.ts';

type Request = Input<typeof runSubagent>;

/** Settles a request's agent and workspace, and what a runner must offer. It refuses what none can do. */
export async function placeTask(
  { runners, tasks }: Orchestrator,
  request: Request,
  call: Call,
): Promise<{ order: TaskOrder; needs: string[] }> {
  const { org, principal } = call.caller;
  const { prompt, project, profile, mode, task_name = null, model = null, session_policy: policy } = request;
  if (request.thread === undefined && policy === 'continue') throw nothingToResume(undefined);

  const all = runnersWithProject(await runners.serving(org, request.team), project);
  const holders = request.sandbox ? strictRunners(all, project) : all;
  if (request.agent !== 'auto') runnersWithAgent(holders, request.agent);
  const hosts: { runner: RunnerProfile; path?: string }[] =
    project !== undefined && request.workspace === '.'
      ? holders.map((runner) => ({ runner }))
      : await findHosts(runners, org, holders, {
          project,
          path: request.workspace,
          argument: 'workspace',
          team: request.team,
        });
  const { agent, able } = runnersWithAgent(
    hosts.map(({ runner }) => runner),
    request.agent,
    project,
  );
  const workspace =
    project === undefined
      ? (hosts.find(({ runner }) => runner === able[0])?.path ?? request.workspace)
      : posix.join(request.workspace, '.').replace(/(.)\/$/, '$1');

  const order = { prompt, agent, project: project ?? null, workspace, profile, mode, task_name, model };
  const name = request.thread;
  const thread =
    name === undefined ? null : { name, key: threadKeyOf(principal, name, order, request.team), policy };
  // A path means a folder on one machine, while a project is the same wherever it is.
  const onlyRunner = project === undefined || hosts.length < holders.length ? able[0].runner_id : undefined;
  const runnerId = thread ? await tasks.threads.place(call, thread, able) : onlyRunner;
  const needs = [need.executor(agent)];
  if (project !== undefined) needs.push(need.project(project));
  if (request.sandbox) needs.push(need.strict(project));
  if (runnerId !== undefined) needs.push(need.runner(runnerId));
  return { order: { ...order, thread }, needs };
}
