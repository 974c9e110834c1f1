import { setMaxListeners } from 'node:events';
import { deregisterRunner, type RunnerProfile, registerRunner, resetSessions } from '@synod/contracts';
import type { Logger, Tracer } from '@synod/telemetry';
import { findSubagents } from './acp/index.ts';
import { Checkouts, signingProblem } from './checkout/index.ts';
import { ConfigError } from './config/parse.ts';
import { type ConfiningOptions, openSandbox } from './confining.ts';
import { type Connection, rest } from './connection/connection.ts';
import { keepPolling } from './connection/polling.ts';
import { renewing } from './connection/renewal.ts';
import { findExecutors, withdrawUnconfined } from './executors/index.ts';
import { traced } from './executors/traced.ts';
import { takeHarnessWork } from './harness/claiming.ts';
import { takeJobs } from './jobs.ts';
import { checkAccess, type Once, takeOne } from './once.ts';
import { profileOf } from './profile.ts';
import { answerQueries } from './queries.ts';
import type { Runner } from './runner.ts';
import { unenforcedHosts } from './sandbox/index.ts';
import { hostSessions } from './sessions/hosting.ts';
import { Slots } from './slots.ts';
import { reportRecovered } from './tasks/recovery.ts';
import { Threads } from './tasks/threads.ts';
import { ChangeTracker, FolderTurns, Git, Workspaces } from './workspace/index.ts';

/** For the agents to be stopped and their changes reported, once the drain is over. */
const LAST_REPORTS_MS = 8000;
const LAST_CLAIMS_MS = 2000;
const MOST_FOLDERS_SHOWN = 200;

export interface RunnerOptions extends ConfiningOptions {
  connection: Connection;
  version: string;
  log: Logger;
  tracer?: Tracer;
  /** Takes one work item of a run, and nothing else. */
  once?: Once;
}

export interface RunnerService {
  profile: RunnerProfile;
  /** With `once`: the id of the item when its attempt is over, or null if none came. */
  done?: Promise<string | null>;
  load(): { busySlots: number; freeSlots: number; sessions: number };
  /** Allows one more folder until the runner stops, and gives its real path. */
  allow(folder: string): Promise<string>;
  /** Gives running jobs `drainMs` to end, stops the rest and reports them. */
  stop(drainMs: number): Promise<void>;
}

/** What a runner keeps doing. Each resolves once it has stopped. */
interface Duties extends Pick<RunnerService, 'done'> {
  intake: Promise<unknown>;
  sessions?: Promise<unknown>;
  registered?: Promise<void>;
  queries?: Promise<unknown>;
}

/**
 * Resolves once the runner is registered. It throws the refusal if it cannot be, and later outlasts any outage.
 * A sandbox mode that is named and cannot be had is a `ConfigError`.
 */
export async function startRunner(options: RunnerOptions): Promise<RunnerService> {
  const [draining, overdue, closed] = [new AbortController(), new AbortController(), new AbortController()];
  const claimsOverdue = new AbortController();
  const stopping = {
    draining: draining.signal,
    claimsOverdue: claimsOverdue.signal,
    overdue: overdue.signal,
    closed: closed.signal,
  };
  setMaxListeners(0, ...Object.values(stopping));
  const runner = await assemble(options, stopping);
  const { connection, profile, log } = runner;

  await (options.once ? checkAccess(runner) : signOn(runner)).catch(async (error: unknown) => {
    await runner.tracker.close();
    throw error;
  });
  const duties: Duties = options.once ? takeOne(runner, options.once) : takeEverything(runner);
  const { intake, done, sessions, registered, queries } = duties;
  const { slots } = runner;

  return {
    profile,
    done,
    load: () => ({
      busySlots: slots.total - slots.free,
      freeSlots: slots.free,
      sessions: runner.sessions.size,
    }),
    async allow(folder) {
      const real = await runner.workspaces.allow(folder);
      profile.allowed_workspaces = [...new Set([...profile.allowed_workspaces, real])].slice(
        -MOST_FOLDERS_SHOWN,
      );
      return real;
    },
    async stop(drainMs) {
      draining.abort();
      const timers = [
        setTimeout(() => claimsOverdue.abort(), LAST_CLAIMS_MS),
        setTimeout(() => overdue.abort(), drainMs),
        setTimeout(() => closed.abort(), drainMs + LAST_REPORTS_MS),
      ];
      await registered;
      const leaving = connection.call(
        deregisterRunner,
        { runner_id: profile.runner_id, runner: profile.name },
        { signal: closed.signal },
      );
      await leaving.catch((error: unknown) =>
        log.warn({ reason: String(error) }, 'The runner could not sign off'),
      );
      await intake;
      await Promise.all([...runner.jobs.values(), sessions]);
      for (const timer of timers) clearTimeout(timer);
      closed.abort();
      await queries;
      await runner.tracker.close();
    },
  };
}

async function assemble(options: RunnerOptions, stopping: Runner['stopping']): Promise<Runner> {
  const { config, connection, host, stateFolder, guarded, log, tracer } = options;
  const { executors, prices, projects, allowed_workspaces: allowed, slots } = config.settings;
  const found = findExecutors({ host, executors, prices });
  const git = new Git(host.variables);
  const workspaces = new Workspaces({ git, projects, allowed, stateFolder });
  const { cache_bytes: cacheBytes, commits } = config.settings;
  const unsigned = await signingProblem(commits, host.variables);
  if (unsigned) throw new ConfigError(unsigned);
  const sandbox = await openSandbox(options);
  const { problem } = sandbox;
  if (problem?.isFatal) throw new ConfigError(`${problem.message} ${problem.hint}`);
  if (problem) log.warn(`${problem.message} It takes no work. ${problem.hint}`);
  for (const { message, hint } of unenforcedHosts(options.config.settings)) log.warn(`${message} ${hint}`);
  await withdrawUnconfined(found, sandbox);
  for (const [name, { message, hint, isConfigured, isWithdrawn }] of found.missing) {
    if (isConfigured || (isWithdrawn && !problem)) log.warn({ executor: name }, `${message} ${hint}`);
  }
  const subagents = findSubagents({ host, subagents: config.settings.subagents, problem });
  return {
    profile: profileOf(options, found, subagents.profiles, sandbox),
    config,
    host,
    connection,
    log,
    slots: new Slots(slots),
    jobs: new Map(),
    subagents,
    sessions: new Map(),
    executors: new Map(
      [...found.executors].map(([name, each]) => [name, tracer ? traced(each, tracer) : each]),
    ),
    sandbox,
    workspaces,
    checkouts: await Checkouts.open({
      git,
      workspaces,
      stateFolder,
      cacheBytes,
      ownPaths: sandbox.hiddenPaths,
    }),
    turns: new FolderTurns(),
    tracker: await ChangeTracker.open({ git, stateFolder, unwatched: guarded.secrets }),
    threads: new Threads(stateFolder),
    stopping,
  };
}

function takeEverything(runner: Runner): Duties {
  // First, so that it gets the connection that signing on has left open. A busy gateway may take seconds to accept
  // another, and a runner that does not listen by then is taken for gone.
  const queries = answerQueries(runner, runner.stopping.closed);
  reportRecovered(runner);
  return {
    sessions: hostSessions(runner),
    intake: Promise.all([takeJobs(runner), takeHarnessWork(runner)]),
    registered: stayRegistered(runner),
    queries,
  };
}

async function signOn({ connection, profile }: Runner): Promise<void> {
  await connection.call(resetSessions, { runner_id: profile.runner_id });
  await connection.call(registerRunner, { runner: profile });
}

function stayRegistered({ connection, profile, log, stopping: { draining } }: Runner): Promise<void> {
  let dueAtMs = performance.now();
  return keepPolling(log, draining, async () => {
    await rest(Math.max(0, dueAtMs - performance.now()), draining);
    await renewing({ leaseSec: profile.lease_sec, waitMs: 0, signal: draining }, (_, signal) =>
      connection.call(registerRunner, { runner: profile }, { signal }),
    );
    dueAtMs = performance.now() + (profile.lease_sec * 1000) / 4;
    return true;
  });
}
