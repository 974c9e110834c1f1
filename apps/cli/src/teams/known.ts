import { isRefusal, listTeams, type Team, warningAboutTeams } from '@synod/contracts';
import type { Context } from '../client/context.ts';
import { readPages } from '../client/listing.ts';

export async function allTeams(context: Context): Promise<Team[]> {
  return (await readPages<'teams', Team>('teams', (paging) => context.call(listTeams, paging))).entries;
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
