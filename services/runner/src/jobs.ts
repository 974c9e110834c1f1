import { claimJob, offersOf, projectTeamsOf } from '@synod/contracts';
import { keepPolling, POLL_WAIT_MS } from './connection/polling.ts';
import type { Runner } from './runner.ts';
import type { Slot } from './slots.ts';
import { carryOutTask } from './tasks/task.ts';

/** A job that waits for its turn holds no slot, but its lease still has to be renewed. */
const MOST_WAITING_JOBS = 100;

export function isOverloaded({ jobs, slots }: Runner): boolean {
  return jobs.size >= slots.total + MOST_WAITING_JOBS;
}

/** Takes tasks whenever a slot is free, until the runner drains. */
export function takeJobs(runner: Runner): Promise<void> {
  const { connection, profile, slots } = runner;
  const { draining: signal, claimsOverdue } = runner.stopping;
  const { runner_id, name, lease_sec } = profile;
  const claim = {
    runner_id,
    runner: name,
    offers: offersOf(profile),
    project_teams: projectTeamsOf(profile),
    lease_sec,
    wait_ms: POLL_WAIT_MS,
  };
  return keepPolling(runner.log, signal, async () => {
    if (isOverloaded(runner)) return false;
    await slots.vacancy(signal);
    if (signal.aborted) return false;
    const { job } = await connection.call(claimJob, claim, { signal: claimsOverdue });
    if (job) holdJob(runner, job.id, (slot) => carryOutTask(runner, job, slot));
    return job !== null;
  });
}

/** Runs work as one of the runner's jobs: it shares the slots, and a drain waits for it. */
export function holdJob({ slots, jobs, log }: Runner, id: string, work: (slot: Slot) => Promise<void>): void {
  const slot = slots.admit();
  const over: Promise<void> = work(slot)
    .catch((error: unknown) => log.error({ err: error, job: id }, 'A job failed unexpectedly'))
    .finally(() => {
      slot.release();
      // A job whose lease ran out may have come back to this runner already.
      if (jobs.get(id) === over) jobs.delete(id);
    });
  jobs.set(id, over);
}
