import {
  checkCursor,
  hasRole,
  listTeams,
  pageOf,
  putTeam,
  reaches,
  reachOf,
  roles,
  TEAM_PATTERN,
  TEAMS_KEY,
  teamsWith,
} from '@synod/contracts';
import { authorOf, handle, type Route } from '@synod/eventing';
import type { Orchestrator } from '../orchestrator.ts';
import { budgetRoutes, spentBy } from './budgets.ts';
import { setTeam, teamIn } from './teams.ts';

export function teamRoutes(orchestrator: Orchestrator): Route[] {
  const { env } = orchestrator;
  const { repository } = orchestrator.teams;
  return [
    ...budgetRoutes(orchestrator),

    handle(putTeam, (input, call) =>
      repository.execute({
        ...authorOf(call),
        org: call.caller.org,
        key: TEAMS_KEY,
        decide: (teams) => setTeam(teams, input),
        answer: (teams) => teamIn(teams, input.key),
      }),
    ),

    handle(listTeams, async ({ limit, cursor }, call) => {
      const reach = reachOf(call);
      const after = checkCursor(cursor, TEAM_PATTERN) ?? '';
      const page = await repository.read(reach.org, TEAMS_KEY, (teams) => {
        const keys = [...new Set([...teams.keys(), ...teamsWith(call.caller, roles)])]
          .filter((key) => key > after && reaches(reach, key))
          .sort();
        const { entries, next_cursor } = pageOf(keys, limit, (key) => key);
        return { teams: entries.map((key) => teamIn(teams, key)), next_cursor };
      });
      const viewed = page.teams.filter(({ key }) => hasRole(call.caller, 'viewer', key));
      const spent = await spentBy(env, reach.org, viewed, env.clock.now());
      return { ...page, teams: page.teams.map((team) => ({ ...team, spent_usd: spent.get(team.key) })) };
    }),
  ];
}
