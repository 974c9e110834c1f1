import {
  evolveTeams,
  type Input,
  limitExceeded,
  limits,
  type putTeam,
  TEAMS_KEY,
  type Team,
  type TeamEvent,
  type TeamsByKey,
  teamStream,
} from '@synod/contracts';
import { type Environment, Repository } from '@synod/eventing';

const TEAM_BYTES = 512;

/** A team needs no settings to own things, so one that was never put has these. */
export function teamIn(teams: TeamsByKey, key: string): Team {
  return teams.get(key) ?? { key, name: null, budget: null, max_leases: null };
}

export function setTeam(teams: TeamsByKey, input: Input<typeof putTeam>): TeamEvent[] {
  const before = teamIn(teams, input.key);
  const { key, name = before.name, budget = before.budget, max_leases = before.max_leases } = input;
  const team = { key, name, budget, max_leases };
  if (JSON.stringify(teams.get(key)) === JSON.stringify(team)) return [];
  if (!teams.has(key) && teams.size >= limits.teams.max) throw limitExceeded('teams', 'The organisation');
  return [{ type: 'TeamSet', ...team }];
}

/** The settings of each organisation's teams. */
export class Teams {
  readonly repository: Repository<TeamsByKey, TeamEvent>;

  constructor(env: Environment) {
    this.repository = new Repository<TeamsByKey, TeamEvent>(env, {
      kind: teamStream,
      initial: () => new Map(),
      evolve: evolveTeams,
      weigh: (teams) => (teams.size + 1) * TEAM_BYTES,
    });
  }

  get(org: string, key: string): Promise<Team> {
    return this.repository.read(org, TEAMS_KEY, (teams) => teamIn(teams, key));
  }
}
