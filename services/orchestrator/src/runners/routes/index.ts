import {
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
  type RunnerStatus,
  registerRunner,
  runnerPollName,
} from '@synod/contracts';
import { callMethod, handle, handleMethod, type Route } from '@synod/eventing';
import type { Orchestrator } from '../../orchestrator.ts';
import { agentsOf, projectsOf, runnersWithAgent, runnersWithProject, unknownProject } from '../offers.ts';
import { ifSilent, type Registration } from '../runners.ts';

/** A CLI may have to start in order to list its models. */
const MODELS_TIMEOUT_MS = 12_000;
const MOST_OFFLINE = 100;

export function runnerRoutes(orchestrator: Orchestrator): Route[] {
  const { env, runners } = orchestrator;
  return [
    handle(registerRunner, async ({ runner }, { caller }) => {
      await runners.register(caller.org, runner);
      return {};
    }),

    handle(deregisterRunner, async ({ runner_id, runner }, { caller: { org } }) => {
      await runners.deregister(org, runner_id);
      if (runner === undefined) return {};
      // Should this fail, the runner abandons its claims a little later.
      const polls = { name: runnerPollName(org, runner) };
      await callMethod(env.bus, interruptPolls('leases'), polls, org).catch(() => {});
      return {};
    }),

    handle(listProjects, async (_, { caller }) => ({
      projects: projectsOf(await runners.profiles(caller.org)),
    })),

    handle(getProject, async ({ project }, { caller }) => {
      const live = await runners.profiles(caller.org);
      const found = projectsOf(live).find(({ name }) => name === project);
      if (!found) throw unknownProject(project, live);
      return { project, ...found };
    }),

    handle(listAgentModels, async (input, { caller: { org } }) => {
      const live = runnersWithProject(await runners.profiles(org), undefined);
      const { agent, able } = runnersWithAgent(live, input.agent);
      const catalogue = await runners.ask(org, able[0], listModels, { agent }, MODELS_TIMEOUT_MS);
      return { agent, agents: agentsOf(live), ...catalogue };
    }),

    handleMethod(liveRunners, async ({ org }) => {
      const { live, silent } = await runners.roll(org);
      const offline_runners = silent.slice(0, MOST_OFFLINE).map(offlineOf);
      return { runners: await statuses(orchestrator, org, live), offline_runners };
    }),
  ];
}

function offlineOf({ runner, seen_at_ms }: Registration): OfflineRunner {
  const { runner_id, name, version, executors, projects } = runner;
  return { runner_id, name, version, executors, projects, last_seen_at: isoTime(seen_at_ms) };
}

async function statuses(
  { env, runners }: Orchestrator,
  org: string,
  live: Registration[],
): Promise<RunnerStatus[]> {
  const { jobs } = await callMethod(env.bus, openJobs, { org }, org);
  return Promise.all(
    live.map(async ({ runner, seen_at_ms }) => {
      const { slots: _slots, ...profile } = runner;
      const state = await runners.ask(org, runner, describeRunner, {}).catch(ifSilent);
      const offers = offersOf(runner);
      const queue = jobs.filter(
        ({ leased, needs }) => !leased && needs.every((word) => offers.includes(word)),
      );
      return {
        ...profile,
        ...state,
        responding: state !== undefined,
        last_seen_at: isoTime(seen_at_ms),
        queue: queue.map(({ id }) => id),
      };
    }),
  );
}
