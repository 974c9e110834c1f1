import type { Route } from '@synod/eventing';
import type { Orchestrator } from '../../orchestrator.ts';
import { artifactReadRoutes } from './reads.ts';
import { writeRoutes } from './writes.ts';

export function artifactRoutes(orchestrator: Orchestrator): Route[] {
  return [...writeRoutes(orchestrator), ...artifactReadRoutes(orchestrator)];
}
