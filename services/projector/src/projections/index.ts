import type { Projection } from '../projection.ts';
import { artifactProjection } from './artifacts.ts';
import { boardNodeProjection } from './board-nodes.ts';
import { harnessProjection } from './harnesses.ts';
import { runProjection } from './runs.ts';
import { sessionProjection } from './sessions.ts';
import { taskPlanProjection } from './task-plans.ts';
import { taskProjection } from './tasks.ts';
import { firingProjection, triggerProjection } from './triggers.ts';

export const projections: Projection[] = [
  runProjection,
  harnessProjection,
  artifactProjection,
  boardNodeProjection,
  taskPlanProjection,
  taskProjection,
  sessionProjection,
  triggerProjection,
  firingProjection,
];
