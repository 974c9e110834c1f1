import {
  abridged,
  type listSubagents,
  type Output,
  Refusal,
  type RunnerProfile,
  type SubagentProfile,
} from '@synod/contracts';
import { findHosts, type RunnerFolder } from '../runners/hosts.ts';
import { runnersWithProject } from '../runners/offers.ts';
import type { Runners } from '../runners/runners.ts';
import type { Session } from './state/session.ts';

export interface Place {
  subagent: string;
  project: string | undefined;
  cwd: string;
}

function offers({ subagents }: RunnerProfile, name: string): boolean {
  return subagents.some((subagent) => subagent.name === name && subagent.problem === null);
}

/** Where runners describe a subagent differently, the first one that can run it speaks for it. */
export function subagentsOf(runners: RunnerProfile[]): Output<typeof listSubagents> {
  const best = new Map<string, SubagentProfile>();
  for (const subagent of runners.flatMap(({ subagents }) => subagents)) {
    if (best.get(subagent.name)?.problem !== null) best.set(subagent.name, subagent);
  }
  const all = [...best.values()].sort((a, b) => a.name.localeCompare(b.name));
  const runnersOf = (name: string): string[] =>
    runners.filter((runner) => offers(runner, name)).map((runner) => runner.name);
  return {
    subagents: all.flatMap(({ problem, ...subagent }) =>
      problem === null ? [{ ...subagent, runners: runnersOf(subagent.name) }] : [],
    ),
    unavailable: all.flatMap(({ name, problem }) => (problem === null ? [] : [{ name, problem }])),
  };
}

function unknownSubagent(name: string, runners: RunnerProfile[]): Refusal {
  const { subagents, unavailable } = subagentsOf(runners);
  const offered = subagents.map((subagent) => subagent.name);
  return new Refusal(
    'executor.unavailable',
    `No runner offers the subagent ${JSON.stringify(abridged(name))} here. Subagents on offer: ${offered.join(', ') || 'none'}.`,
    unavailable.find((subagent) => subagent.name === name)?.problem ??
      "Choose one on offer, or add it under subagents in a runner's config and restart that runner.",
    { offered },
  );
}

/** The runners that have both the subagent and the folder. It refuses if none has. */
export async function hostsFor(
  runners: Runners,
  org: string,
  place: Place,
  team: string | undefined,
): Promise<[RunnerFolder, ...RunnerFolder[]]> {
  const { subagent, project, cwd } = place;
  const holders = runnersWithProject(await runners.serving(org, team), project);
  const able = holders.filter((runner) => offers(runner, subagent));
  if (able.length === 0) throw unknownSubagent(subagent, holders);
  return findHosts(runners, org, able, { project, path: cwd, argument: 'cwd', team });
}

/** A runner's id changes with its host name, as when its pod is replaced, so its name serves too. */
export async function runnerOf(runners: Runners, org: string, session: Session): Promise<RunnerProfile> {
  const live = await runners.serving(org, session.created.team);
  const name = session.created.runner;
  const runner =
    live.find(({ runner_id }) => runner_id === session.connection.runner_id) ??
    live.find((other) => other.name === name);
  if (runner) return runner;
  throw new Refusal(
    'runner.unavailable',
    `The runner ${name}, which has this session's agent, is not connected.`,
    'Start that runner again, or open a new session.',
    { runner: name },
  );
}
