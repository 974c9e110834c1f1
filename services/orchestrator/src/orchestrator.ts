import type { Environment } from '@synod/eventing';
import type { Artifacts } from './artifacts/artifacts.ts';
import type { Board } from './board/board.ts';
import type { Reachability } from './liveness/reachability.ts';
import type { Renewals } from './liveness/renewals.ts';
import type { Runners } from './runners/runners.ts';
import type { Runs } from './runs/engine/runs.ts';
import type { Sessions } from './sessions/sessions.ts';
import type { Tasks } from './tasks/tasks.ts';

/** What the handlers share. */
export interface Orchestrator {
  env: Environment;
  runs: Runs;
  artifacts: Artifacts;
  board: Board;
  tasks: Tasks;
  sessions: Sessions;
  runners: Runners;
  renewals: Renewals;
  reachability: Reachability;
}
