import { checkCursor, listHarnesses, type Reach, reachOf, teamFilter } from '@synod/contracts';
import { type Environment, handle, type Match, type Route } from '@synod/eventing';
import { harnessesView, SHARED } from '../projections/harnesses.ts';
import { page } from './page.ts';

/** Every team reads the shared harnesses beside its own. */
export function readableBy(reach: Reach, only?: string): { team?: Match } {
  const teams = teamFilter(reach, only);
  return { team: teams && only === undefined ? { any: [...teams.any, SHARED] } : teams };
}

export function harnessLists(env: Environment): Route[] {
  return [
    handle(listHarnesses, async ({ include_archived, team, limit, cursor }, call) => {
      const { org } = call.caller;
      const where = { ...readableBy(reachOf(call), team), state: include_archived ? undefined : 'active' };
      const { bodies, next_cursor } = await page(env, harnessesView, {
        org,
        where,
        after: checkCursor(cursor, /^[\w.-]+$/),
        limit,
      });
      return { harnesses: bodies.map(({ summary }) => summary), next_cursor };
    }),
  ];
}
