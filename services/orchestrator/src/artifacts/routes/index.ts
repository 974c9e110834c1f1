import type { Route } from '@synod/eventing';
import type { Orchestrator } from '../../orchestrator.ts';
import { readRoutes } from './reads.ts';
import { writeRoutes } from './writes.ts';

export function artifactRoutes(orchestrator: Orchestrator): Route[] {
  return [...writeRoutes(orchestrator), ...readRoutes(orchestrator)];
}
