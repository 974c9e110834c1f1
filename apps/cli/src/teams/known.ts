import { isRefusal, listTeams, type Team, warningAboutTeams } from '@synod/contracts';
import type { Context } from '../client/context.ts';
import { LARGEST_PAGE } from '../client/listing.ts';

export async function allTeams(context: Context): Promise<Team[]> {
  const teams: Team[] = [];
  let cursor: string | undefined;
  do {
    const page = await context.call(listTeams, { limit: LARGEST_PAGE, cursor });
    teams.push(...page.teams);
    cursor = page.next_cursor ?? undefined;
  } while (cursor);
  return teams;
}

/** It follows a change that has been made, so a refusal here must not look like that change's. */
export async function warnOfUnknownTeams(context: Context, named: string[]): Promise<void> {
  if (named.length === 0 || context.wantsJson) return;
  try {
    const known = (await allTeams(context)).map(({ key }) => key);
    context.warn(warningAboutTeams(named, known));
  } catch (error) {
    if (!isRefusal(error)) throw error;
  }
}
