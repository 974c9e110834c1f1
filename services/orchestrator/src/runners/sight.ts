import {
  type Belonging,
  covers,
  entryFor,
  isJsonObject,
  projectTeamsOf,
  type Reach,
  type Remit,
  type RunnerProfile,
  type RunnerStatus,
  reaches,
} from '@synod/contracts';

/** A runner, and what the token that it registered with may claim. */
export interface Remitted {
  runner: RunnerProfile;
  remit?: Remit;
}

/** The runners that may do some work, each with only the projects that serve its team. */
export function runnersServing(all: Remitted[], work: Belonging & { role?: string }): RunnerProfile[] {
  return all
    .filter(({ remit }) => covers(remit, work))
    .map(({ runner }) => {
      // A wider pattern does not stand in for an entry that is kept for other teams.
      const isBarred = !covers({ project_teams: projectTeamsOf(runner) }, work);
      const isShadowed = (name: string): boolean =>
        isBarred && entryFor([name], work.project ?? '') !== undefined;
      const projects = runner.projects.filter((each) => reaches(each, work.team) && !isShadowed(each.name));
      return { ...runner, projects };
    });
}

/** A runner as a caller may see it: not at all, or with only the projects that serve one of the caller's teams. */
export function runnerSeenBy({ teams }: Reach, { runner, remit = {} }: Remitted): RunnerProfile | undefined {
  if (teams === undefined) return runner;
  const served = teams.filter((team) => reaches(remit, team));
  if (served.length === 0) return undefined;
  const projects = runner.projects.flatMap((project) => {
    const own = served.filter((team) => reaches(project, team));
    return own.length === 0 ? [] : { ...project, teams: project.teams && own };
  });
  return { ...runner, projects };
}

/** Leaves out what a runner says of projects that are not in its status, and of jobs that are not in sight. */
export function withoutOthers(status: RunnerStatus, jobIds: Set<string>): RunnerStatus {
  const { projects, settings, jobs, sessions, workspaces } = status;
  const configured = isJsonObject(settings?.projects) ? settings.projects : {};
  const shown = projects.flatMap(({ name, teams }) => {
    const config = configured[name];
    return isJsonObject(config) ? [[name, { ...config, ...(teams && { teams }) }] as const] : [];
  });
  return {
    ...status,
    settings: settings && { ...settings, projects: Object.fromEntries(shown) },
    jobs: jobs?.filter((id) => jobIds.has(id)),
    sessions: sessions?.filter((id) => jobIds.has(id)),
    workspaces: workspaces?.filter(({ held_by }) => jobIds.has(held_by)),
  };
}
