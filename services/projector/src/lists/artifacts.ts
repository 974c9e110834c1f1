import {
  checkCursor,
  hasRoleSomewhere,
  leaseRequired,
  listArtifacts,
  reachOf,
  teamFilter,
} from '@synod/contracts';
import { callOperation, type Environment, handle, type Route } from '@synod/eventing';
import { artifactsView } from '../projections/artifacts.ts';
import { page } from './page.ts';

export function artifactLists(env: Environment): Route[] {
  return [
    handle(listArtifacts, async (input, call) => {
      if (input.lease_token !== undefined)
        return callOperation(env.bus, listArtifacts, input, call, { service: 'orchestrator' });
      if (!hasRoleSomewhere(call.caller, 'viewer')) throw leaseRequired(call.operation);
      const { run_id, work_item_id, limit, cursor } = input;
      const { bodies, next_cursor } = await page(env, artifactsView, {
        org: call.caller.org,
        where: { run_id, work_item_id, team: teamFilter(reachOf(call, ['viewer']), input.team) },
        descending: true,
        after: checkCursor(cursor, /^artifact_[0-9a-f]{24}$/),
        limit,
      });
      return { artifacts: bodies.map(({ artifact }) => artifact), next_cursor };
    }),
  ];
}
