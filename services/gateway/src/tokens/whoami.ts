import { whoami } from '@synod/contracts';
import { handle, type Route } from '@synod/eventing';

export const whoamiRoute: Route = handle(
  whoami,
  async (_, { caller: { org, principal, roles, groups, work, notice } }) => ({
    org,
    principal,
    roles,
    groups,
    work,
    notice,
  }),
);
