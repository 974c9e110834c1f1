import { entryFor, need, offersOf, type ProjectView, Refusal, type RunnerProfile } from '@synod/contracts';

function distinct(names: string[]): string[] {
  return [...new Set(names)].sort();
}

function listed(names: string[]): string {
  return names.join(', ') || 'none';
}

export function agentsOf(runners: RunnerProfile[]): string[] {
  return distinct(runners.flatMap(({ executors }) => executors));
}

function hasProject(runner: RunnerProfile, project: string): boolean {
  return runner.projects.some(({ name }) => name === project);
}

/** Where runners describe a project differently, the first one speaks for it. */
export function projectsOf(runners: RunnerProfile[]): ProjectView[] {
  const all = runners.flatMap(({ projects }) => projects);
  return all
    .filter((project, index) => all.findIndex(({ name }) => name === project.name) === index)
    .sort((a, b) => a.name.localeCompare(b.name))
    .map((project) => {
      const holders = runners.filter((runner) => hasProject(runner, project.name));
      return { ...project, runners: holders.map(({ name }) => name), agents: agentsOf(holders) };
    });
}

export function unknownProject(project: string, runners: RunnerProfile[]): Refusal {
  const offered = projectsOf(runners).map(({ name }) => name);
  return new Refusal(
    'not_found',
    `No runner has the project ${JSON.stringify(project)}. Projects on offer: ${listed(offered)}.`,
    "Choose one of those, or add it under projects in a runner's config and restart that runner.",
    { offered },
  );
}

function unknownAgent(agent: string | undefined, runners: RunnerProfile[]): Refusal {
  const offered = agentsOf(runners);
  const missing = runners
    .flatMap(({ missing_executors }) => missing_executors)
    .find(({ name }) => name === agent);
  const what = agent === undefined ? 'any agent' : `the agent ${JSON.stringify(agent)}`;
  return new Refusal(
    'executor.unavailable',
    [`No runner offers ${what} here.`, missing?.problem, `Agents on offer: ${listed(offered)}.`]
      .filter(Boolean)
      .join(' '),
    "Choose an agent on offer, or install the agent's CLI on a runner's PATH, or name it under executors in the runner's config; then restart that runner.",
    { offered },
  );
}

function defaultAgent(runner: RunnerProfile, project: string | undefined): string | undefined {
  const ofProject = runner.projects.find(({ name }) => name === project)?.default_executor;
  return ofProject ?? runner.default_executor ?? runner.executors[0];
}

export function runnersWithProject(runners: RunnerProfile[], project: string | undefined): RunnerProfile[] {
  if (runners.length === 0) {
    throw new Refusal(
      'runner.unavailable',
      'No runner is connected, so no agent, project or workspace is on offer.',
      'Start one with synod runner, using a token with the role runner in this organisation.',
    );
  }
  if (project === undefined) return runners;
  const withFolder = ({ projects }: RunnerProfile): boolean =>
    projects.some(
      ({ name, connection, workspace, repo }) => name === project && (!connection || (workspace ?? repo)),
    );
  const holders = runners.filter(withFolder);
  if (holders.length > 0) return holders;
  const names = runners.flatMap(({ projects }) => projects.map(({ name }) => name));
  if (entryFor(names, project) === undefined && !names.includes(project))
    throw unknownProject(project, runners);
  throw new Refusal(
    'workspace.not_allowed',
    `The project ${JSON.stringify(project)} is only on a forge, whose credential is for the runs of harnesses.`,
    "Start a run on it, or give it a workspace or a repo in a runner's config.",
  );
}

export function strictRunners(runners: RunnerProfile[], project: string | undefined): RunnerProfile[] {
  const strict = runners.filter((runner) => offersOf(runner).includes(need.strict(project)));
  if (strict.length > 0) return strict;
  throw new Refusal(
    'runner.unavailable',
    `No runner${project === undefined ? '' : ` with the project ${JSON.stringify(project)}`} has the sandbox strict.`,
    'Start one with synod runner --sandbox strict, or leave sandbox out.',
  );
}

/** Settles what `auto` means, and finds the runners that have that agent. */
export function runnersWithAgent(
  runners: RunnerProfile[],
  wanted: string,
  project?: string,
): { agent: string; able: [RunnerProfile, ...RunnerProfile[]] } {
  const choices =
    wanted === 'auto' ? runners.flatMap((runner) => defaultAgent(runner, project) ?? []) : [wanted];
  for (const agent of choices) {
    const [first, ...others] = runners.filter(({ executors }) => executors.includes(agent));
    if (first) return { agent, able: [first, ...others] };
  }
  throw unknownAgent(choices[0], runners);
}
