import { z } from 'zod';
import { type Team, teamBudget, teamSettings } from '../operations/teams.ts';
import { event, type StreamKind, streamKind } from './stream.ts';

const teamEvent = z.discriminatedUnion('type', [
  // It holds all of the team's settings, and not only those that changed.
  event('TeamSet', teamSettings.shape),
  event('BudgetWarned', { team: z.string(), budget: teamBudget, percent: z.number(), spent_usd: z.number() }),
]);
export type TeamEvent = z.infer<typeof teamEvent>;

/** One stream holds the settings of all of an organisation's teams. A team that has none is not in it. */
export const teamStream: StreamKind<TeamEvent> = streamKind('team', teamEvent);
export const TEAMS_KEY = 'main';

/** By key. A record is replaced, never changed, so it may be handed out. */
export type TeamsByKey = Map<string, Team>;

export function evolveTeams(teams: TeamsByKey, event: TeamEvent): TeamsByKey {
  if (event.type === 'BudgetWarned') return teams;
  const { type: _type, ...team } = event;
  return teams.set(team.key, team);
}
