import type { JsonObject } from '../json.ts';
import { type Method, method } from '../method.ts';
import type { Call } from '../operation.ts';
import type { Belonging } from '../remit.ts';
import type { Reach } from '../teams.ts';
import { type Job, releaseTask } from './operations.ts';
import type { OfflineRunner, RunnerStatus } from './server.ts';
import { releaseSession } from './session-operations.ts';

export interface JobProposal {
  call: Call;
  job_id: string;
  runner_id: string;
  runner: string;
  lease_sec: number;
}

/** How the lease manager puts one kind of job before the orchestrator. */
export interface JobMethods {
  /** Null when the job is taken or over. */
  propose: Method<JobProposal, { job: Job | null }>;
  /** Applies what is due, and answers when to ask again. */
  fire: Method<{ org: string; id: string }, { due_at_ms: number | null }>;
  /** Gives back a job that never reached its runner. */
  release: typeof releaseTask | typeof releaseSession;
}

export const taskMethods: JobMethods = {
  propose: method('orchestrator', 'propose_task'),
  fire: method('orchestrator', 'fire_task_deadline'),
  release: releaseTask,
};

export const sessionMethods: JobMethods = {
  propose: method('orchestrator', 'propose_session'),
  fire: method('orchestrator', 'fire_session_deadline'),
  release: releaseSession,
};

interface OpenJob extends Belonging {
  id: string;
  needs: string[];
  leased: boolean;
}

/** The jobs in reach that have not ended, oldest first. */
export const openJobs = method<Reach, { jobs: OpenJob[] }>('leases', 'open_jobs');

/** Hands a query to the runner with this id and these teams, and waits for its reply. Refuses with `runner.unavailable`. */
export const sendQuery = method<
  Reach & { runner_id: string; name: string; request: JsonObject; timeout_ms: number },
  JsonObject
>('leases', 'send_errand');

export const liveRunners = method<Reach, { runners: RunnerStatus[]; offline_runners: OfflineRunner[] }>(
  'orchestrator',
  'live_runners',
);

/** Any operation, called over the bus by a client with a token. */
export const relayCall = method<
  { token: string; operation: string; args: object; traceparent?: string },
  Record<string, unknown>
>('gateway', 'relay');
