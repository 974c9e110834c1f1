import type { RetentionEvent, SlotsEvent } from '@synod/contracts';
import type { Environment, Excerpts, Repository } from '@synod/eventing';
import type { Artifacts } from './artifacts/artifacts.ts';
import type { Board } from './board/board.ts';
import type { EffectDriver } from './effects/driver.ts';
import type { Eraser } from './erasure/eraser.ts';
import type { Policy } from './erasure/retention.ts';
import type { Heartbeats } from './liveness/heartbeats.ts';
import type { Reachability } from './liveness/reachability.ts';
import type { Origins } from './origins.ts';
import type { Runners } from './runners/runners.ts';
import type { RunStream } from './runs/engine/aggregate.ts';
import type { Runs } from './runs/engine/runs.ts';
import type { Versions } from './runs/versions.ts';
import type { HeldLeases } from './runs/work/held-leases.ts';
import type { Sessions } from './sessions/sessions.ts';
import type { Slots } from './slots/state.ts';
import type { Tasks } from './tasks/tasks.ts';
import type { Teams } from './teams/teams.ts';
import type { Triggers } from './triggers/triggers.ts';

/** What the handlers share. */
export interface Orchestrator {
  env: Environment;
  runs: Runs;
  versions: Versions;
  heldLeases: Excerpts<RunStream, HeldLeases>;
  slots: Repository<Slots, SlotsEvent>;
  effects: EffectDriver;
  eraser: Eraser;
  retention: Repository<Policy, RetentionEvent>;
  origins: Origins;
  artifacts: Artifacts;
  board: Board;
  tasks: Tasks;
  sessions: Sessions;
  teams: Teams;
  runners: Runners;
  triggers: Triggers;
  heartbeats: Heartbeats;
  reachability: Reachability;
}
