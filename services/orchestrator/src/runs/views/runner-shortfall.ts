import {
  entryFor,
  isEquipped,
  meets,
  need,
  offersOf,
  type Requirements,
  type RunnerProfile,
} from '@synod/contracts';

const NAMES_SHOWN = 10;

export function namesOf(names: string[]): string {
  const distinct = [...new Set(names)].sort();
  const rest = distinct.length - NAMES_SHOWN;
  return `${distinct.slice(0, NAMES_SHOWN).join(', ') || 'none'}${rest > 0 ? ` and ${rest} more` : ''}`;
}

export function runnersFor(needs: Requirements, runners: RunnerProfile[]): RunnerProfile[] {
  return runners.filter((runner) => {
    const { name, capabilities } = runner;
    const claimer = {
      principal: name,
      agent_id: name,
      capabilities,
      runner: { name, offers: offersOf(runner) },
    };
    return isEquipped(claimer, needs);
  });
}

/** The first thing that every runner lacks. Undefined if each is to be had, though maybe not on one runner. */
export function shortfallOf(needs: Requirements, runners: RunnerProfile[]): string | undefined {
  if (runners.length === 0) return 'no runner is connected.';
  const named = (kind: (name: string) => string): string | undefined =>
    needs.runner?.needs.find((each) => each.startsWith(kind('')))?.slice(kind('').length);
  const [commanded, agent] = [named(need.commands), named(need.executor)];
  const project = named(need.project) ?? commanded;

  const projects = runners.flatMap((runner) => runner.projects);
  const entryOf = ({ projects: own }: RunnerProfile): RunnerProfile['projects'] => {
    const names = own.map(({ name }) => name);
    const entry = project === undefined ? undefined : entryFor(names, project);
    return own.filter(({ name }) => name === entry);
  };
  const same = runners.flatMap(entryOf);
  if (project !== undefined && same.length === 0)
    return `no runner has the project "${project}". Projects on offer: ${namesOf(projects.map(({ name }) => name))}.`;
  const holders = runners.filter((runner) => project === undefined || entryOf(runner).length > 0);
  const [unconfined] = holders.every(({ sandbox_problem }) => sandbox_problem) ? holders : [];
  if (unconfined) return `the runner ${unconfined.name} takes no work. ${unconfined.sandbox_problem}`;
  if (commanded !== undefined && !same.some(({ allow_commands }) => allow_commands))
    return `no runner's config sets allow_commands for the project "${project}".`;
  if (named(need.forge) !== undefined && !same.some(({ connection }) => connection))
    return `no runner's config gives the project "${project}" the connection that a pull request needs.`;
  const agents = runners.flatMap(({ executors }) => executors);
  if (agent !== undefined && !agents.includes(agent))
    return `no runner has the agent "${agent}". Agents on offer: ${namesOf(agents)}.`;
  const offers = runners.flatMap(offersOf);
  const prefix = need.mcpServer(agent ?? '', '');
  const server = needs.runner?.needs.find((each) => each.startsWith(prefix) && !offers.includes(each));
  if (server)
    return `no runner's config gives the agent "${agent}" the MCP server "${server.slice(prefix.length)}".`;
  if (
    needs.runner?.needs.includes(need.strict(project)) &&
    !runners.some((runner) => meets(offersOf(runner), need.strict(project)))
  )
    return `no runner${project === undefined ? '' : ` with the project "${project}"`} has the sandbox strict.`;
  const capability = needs.capabilities.find(
    (one) => !runners.some((each) => each.capabilities.includes(one)),
  );
  return capability && `no runner has the capability "${capability}".`;
}
