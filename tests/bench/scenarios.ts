import type { Scenario } from './scenario.ts';

/** By the name that `npm run bench -- NAME` takes. */
export const scenarios: Record<string, () => Promise<{ scenario: Scenario }>> = {
  capacity: () => import('./capacity.ts'),
  checkouts: () => import('./checkouts.ts'),
  children: () => import('./children.ts'),
  cli: () => import('./cli.ts'),
  steps: () => import('./steps.ts'),
  idle: () => import('./idle.ts'),
  lists: () => import('./lists.ts'),
  neighbours: () => import('./neighbours/scenario.ts'),
  release: () => import('./release.ts'),
  retention: () => import('./retention.ts'),
  sandbox: () => import('./sandbox.ts'),
  scale: () => import('./scale.ts'),
  soak: () => import('./soak.ts'),
  start: () => import('./start.ts'),
  sessions: () => import('./sessions.ts'),
  teams: () => import('./teams.ts'),
  tasks: () => import('./tasks.ts'),
  watches: () => import('./watches.ts'),
  triggers: () => import('./triggers.ts'),
  usage: () => import('./usage.ts'),
};
