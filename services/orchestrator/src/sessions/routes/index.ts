import type { Route } from '@synod/eventing';
import type { Orchestrator } from '../../orchestrator.ts';
import { closingRoutes } from './closing.ts';
import { conversingRoutes } from './conversing.ts';
import { hostingRoutes } from './hosting.ts';
import { openingRoutes } from './opening.ts';
import { readingRoutes } from './reading.ts';

export function sessionRoutes(orchestrator: Orchestrator): Route[] {
  const groups = [openingRoutes, conversingRoutes, readingRoutes, closingRoutes, hostingRoutes];
  return groups.flatMap((routesOf) => routesOf(orchestrator));
}
