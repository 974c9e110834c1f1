import { claimJob, need } from '@synod/contracts';
import { keepPolling, POLL_WAIT_MS } from '../connection/polling.ts';
import type { Runner } from '../runner.ts';
import { HostedSession } from './hosted-session.ts';

/** Takes sessions until the runner drains, and resolves when the last of them is over. */
export async function hostSessions(runner: Runner): Promise<void> {
  const { connection, profile, sessions, log } = runner;
  const { draining, claimsOverdue: signal } = runner.stopping;
  const { runner_id, name, lease_sec } = profile;
  const claim = {
    runner_id,
    runner: name,
    offers: [need.sessions(runner_id)],
    lease_sec,
    wait_ms: POLL_WAIT_MS,
  };
  await keepPolling(log, draining, async () => {
    const { job } = await connection.call(claimJob, claim, { signal });
    if (!job) return false;
    // A session can come back while its last agent is still being ended.
    const over: Promise<void> = new HostedSession(runner, job)
      .run(sessions.get(job.id))
      .catch((error: unknown) => log.error({ err: error, session: job.id }, 'A session failed unexpectedly'))
      .finally(() => sessions.get(job.id) === over && sessions.delete(job.id));
    sessions.set(job.id, over);
    return true;
  });
  await Promise.all(sessions.values());
}
