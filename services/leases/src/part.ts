import type { Route, Service } from '@synod/eventing';
import type { Budgets } from './teams/budgets.ts';
import type { Holds } from './teams/holds.ts';

/** A part of the lease manager. Its routes are served with those of the others. */
export interface LeasesPart extends Service {
  routes: Route[];
}

/** What the parts share: a team's budget and cap cover its work items and its tasks together. */
export interface Teams {
  holds: Holds;
  budgets: Budgets;
}
