import type { Route, Service } from '@synod/eventing';

/** A part of the lease manager. Its routes are served with those of the others. */
export interface LeasesPart extends Service {
  routes: Route[];
}
