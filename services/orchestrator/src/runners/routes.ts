import {
  covers,
  deregisterRunner,
  describeRunner,
  getProject,
  interruptPolls,
  isoTime,
  listAgentModels,
  listModels,
  listProjects,
  liveRunners,
  type OfflineRunner,
  offersOf,
  openJobs,
  projectTeamsOf,
  type Reach,
  type RunnerStatus,
  reachOf,
  registerRunner,
  remitOf,
  runnerPollName,
} from '@synod/contracts';
import { callMethod, handle, handleMethod, type Route } from '@synod/eventing';
import type { Orchestrator } from '../orchestrator.ts';
import { agentsOf, projectsOf, runnersWithAgent, runnersWithProject, unknownProject } from './offers.ts';
import { ifSilent, type Registration } from './runners.ts';
import { runnerSeenBy, withoutOthers } from './sight.ts';

/** A CLI may have to start in order to list its models. */
const MODELS_TIMEOUT_MS = 12_000;
const MOST_OFFLINE = 100;

export function runnerRoutes(orchestrator: Orchestrator): Route[] {
  const { env, runners } = orchestrator;
  return [
    handle(registerRunner, async ({ runner }, { caller }) => {
      await runners.register(caller.org, runner, remitOf(caller, 'runner'));
      return {};
    }),

    handle(deregisterRunner, async ({ runner_id, runner }, call) => {
      const reach = reachOf(call);
      await runners.deregister(reach, runner_id);
      if (runner === undefined) return {};
      // Should this fail, the runner abandons its claims a little later.
      const polls = { name: runnerPollName(reach, runner) };
      await callMethod(env.bus, interruptPolls('leases'), polls, reach.org).catch(() => {});
      return {};
    }),

    handle(listProjects, async (_, call) => ({
      projects: projectsOf(await runners.seenBy(reachOf(call))),
    })),

    handle(getProject, async ({ project }, call) => {
      const live = await runners.seenBy(reachOf(call));
      const found = projectsOf(live).find(({ name }) => name === project);
      if (!found) throw unknownProject(project, live);
      return { project, ...found };
    }),

    handle(listAgentModels, async (input, call) => {
      const live = runnersWithProject(await runners.seenBy(reachOf(call)), undefined);
      const { agent, able } = runnersWithAgent(live, input.agent);
      const catalogue = await runners.ask(call.caller.org, able[0], listModels, { agent }, MODELS_TIMEOUT_MS);
      return { agent, agents: agentsOf(live), ...catalogue };
    }),

    handleMethod(liveRunners, async (reach) => {
      const { live, silent } = await runners.roll(reach.org);
      const offline_runners = inSight(reach, silent).slice(0, MOST_OFFLINE).map(offlineOf);
      return { runners: await statuses(orchestrator, reach, inSight(reach, live)), offline_runners };
    }),
  ];
}

function inSight(reach: Reach, all: Registration[]): Registration[] {
  return all.flatMap((each) => {
    const runner = runnerSeenBy(reach, each);
    return runner ? { ...each, runner } : [];
  });
}

function offlineOf({ runner, seen_at_ms }: Registration): OfflineRunner {
  const { runner_id, name, version, executors, projects } = runner;
  return { runner_id, name, version, executors, projects, last_seen_at: isoTime(seen_at_ms) };
}

async function statuses(
  { env, runners }: Orchestrator,
  reach: Reach,
  live: Registration[],
): Promise<RunnerStatus[]> {
  const { org } = reach;
  const { jobs } = await callMethod(env.bus, openJobs, reach, org);
  const jobIds = new Set(jobs.map(({ id }) => id));
  return Promise.all(
    live.map(async ({ runner, remit, seen_at_ms }) => {
      const { slots: _slots, ...profile } = runner;
      const state = await runners.ask(org, runner, describeRunner, {}).catch(ifSilent);
      const offers = offersOf(runner);
      const allowed = { ...remit, project_teams: projectTeamsOf(runner) };
      const queue = jobs.filter(
        (job) => !job.leased && covers(allowed, job) && job.needs.every((word) => offers.includes(word)),
      );
      const status = {
        ...profile,
        ...state,
        responding: state !== undefined,
        last_seen_at: isoTime(seen_at_ms),
        queue: queue.map(({ id }) => id),
      };
      return reach.teams ? withoutOthers(status, jobIds) : status;
    }),
  );
}
