import type { RunnerProfile } from '@synod/contracts';
import type { Logger } from '@synod/telemetry';
import type { Subagents } from './acp/index.ts';
import type { Checkouts } from './checkout/index.ts';
import type { RunnerConfig } from './config/load.ts';
import type { Connection } from './connection/connection.ts';
import type { Executor } from './executors/index.ts';
import type { Host } from './process/index.ts';
import type { Sandbox } from './sandbox/index.ts';
import type { Slots } from './slots.ts';
import type { Threads } from './tasks/threads.ts';
import type { ChangeTracker, FolderTurns, Workspaces } from './workspace/index.ts';

/** What a runner's jobs and queries share. */
export interface Runner {
  profile: RunnerProfile;
  config: RunnerConfig;
  host: Host;
  connection: Connection;
  log: Logger;
  slots: Slots;
  /** The jobs in hand, by id. Each promise resolves when its job is over. */
  jobs: Map<string, Promise<void>>;
  executors: ReadonlyMap<string, Executor>;
  subagents: Subagents;
  /** The sessions whose agents it runs, by id. They take no slot. */
  sessions: Map<string, Promise<void>>;
  sandbox: Sandbox;
  workspaces: Workspaces;
  checkouts: Checkouts;
  /** The writers' turns. */
  turns: FolderTurns;
  tracker: ChangeTracker;
  threads: Threads;
  /** The stages of a stop, in order. */
  stopping: {
    /** Take nothing new, and give back what has not started. */
    draining: AbortSignal;
    /** Wait no longer for the answers to claims. One that is abandoned sooner may drop a lease. */
    claimsOverdue: AbortSignal;
    /** Stop the agents. */
    overdue: AbortSignal;
    /** Wait no longer for Synod. */
    closed: AbortSignal;
  };
}

/** Calls `listener` when the drain begins, and again when it is overdue. Gives the function that stops that. */
export function onStopping({ stopping: { draining, overdue } }: Runner, listener: () => void): () => void {
  for (const signal of [draining, overdue]) signal.addEventListener('abort', listener);
  return () => {
    for (const signal of [draining, overdue]) signal.removeEventListener('abort', listener);
  };
}
