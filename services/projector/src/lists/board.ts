import { BOARD_KEY, checkCursor, listBoardNodes, listTaskPlans, reachOf, teamFilter } from '@synod/contracts';
import { type Environment, handle, type Route } from '@synod/eventing';
import { boardNodeProjection, boardNodesView, PLACE_FORM, readiness } from '../projections/board-nodes.ts';
import { taskPlanProjection, taskPlansView } from '../projections/task-plans.ts';
import { CatchUp } from './catch-up.ts';
import { page } from './page.ts';

export function boardLists(env: Environment): Route[] {
  const nodes = new CatchUp(env, boardNodeProjection);
  const plans = new CatchUp(env, taskPlanProjection);
  return [
    handle(listBoardNodes, async ({ ready, newest_first, limit, cursor, team, ...filters }, call) => {
      const { org } = call.caller;
      const after = checkCursor(cursor, PLACE_FORM);
      await nodes.reach(org, BOARD_KEY);
      const where = {
        ...filters,
        team: teamFilter(reachOf(call), team),
        readiness: ready === undefined ? undefined : readiness(ready),
      };
      const { bodies, next_cursor } = await page(env, boardNodesView, {
        org,
        where,
        descending: newest_first,
        after,
        limit,
      });
      return { nodes: bodies.map(({ readiness: _readiness, ...node }) => node), next_cursor };
    }),

    handle(listTaskPlans, async ({ limit, cursor, team, ...filters }, call) => {
      const { org } = call.caller;
      const where = { ...filters, team: teamFilter(reachOf(call), team) };
      const after = checkCursor(cursor, PLACE_FORM);
      await plans.reach(org, BOARD_KEY);
      const { bodies, next_cursor } = await page(env, taskPlansView, {
        org,
        where,
        descending: true,
        after,
        limit,
      });
      return { task_plans: bodies, next_cursor };
    }),
  ];
}
