import type { Environment, Route } from '@synod/eventing';
import { artifactLists } from './lists/artifacts.ts';
import { boardLists } from './lists/board.ts';
import { harnessLists } from './lists/harnesses.ts';
import { runLists } from './lists/runs.ts';
import { taskLists } from './lists/tasks.ts';

export function listRoutes(env: Environment, catchUpOnRuns: () => Promise<void>): Route[] {
  return [
    ...runLists(env, catchUpOnRuns),
    ...[harnessLists, artifactLists, boardLists, taskLists].flatMap((routesOf) => routesOf(env)),
  ];
}
