import { describeRunner, SYSTEM_ACTOR } from '@synod/contracts';
import { type Author, pause } from '@synod/eventing';
import type { JobTarget } from '../jobs.ts';
import type { Heartbeat } from '../liveness/heartbeats.ts';
import type { Orchestrator } from '../orchestrator.ts';
import { ifSilent } from '../runners/runners.ts';
import { reportOf } from './reports.ts';
import { abandon } from './rules.ts';
import type { Task, TaskGrant } from './state.ts';

/** A runner renews about once a second. */
const SUSPECT_AFTER_MS = 3000;

/** Ends a lease that has run out. Resolves to when to look again, if ever. */
export async function expireIfDue(orchestrator: Orchestrator, target: JobTarget): Promise<number | null> {
  const { env, tasks, heartbeats } = orchestrator;
  const { lease, end } = await tasks.read(target);
  if (!lease || end) return null;
  const judgedAtMs = env.clock.now();
  const heartbeat = await heartbeats.last(target.org, lease);
  const dueAtMs = await heartbeats.expiry(lease, heartbeat);
  if (judgedAtMs < dueAtMs) return dueAtMs;
  await giveUp(orchestrator, target, lease, heartbeat, { actor: SYSTEM_ACTOR });
  return null;
}

/**
 * Closes a running task before its lease has run out, on two counts together: its runner does not say that
 * it holds the task, and has missed its renewals. Resolves to the task if it was closed.
 */
export async function closeIfOrphaned(
  orchestrator: Orchestrator,
  target: JobTarget,
  author: Author,
): Promise<Task | undefined> {
  const { env, tasks, runners, heartbeats } = orchestrator;
  const { lease, summary } = await tasks.read(target);
  if (!lease || summary.status !== 'RUNNING') return undefined;
  const before = await heartbeats.last(target.org, lease);
  const runner = { runner_id: lease.runner_id, name: lease.runner };
  const state = await runners.ask(target.org, runner, describeRunner, {}).catch(ifSilent);
  if (state?.jobs.includes(summary.run_id)) return undefined;

  const silenceMs = Math.max(0, env.clock.now() - before.at_ms);
  await pause(env.clock, Math.max(0, SUSPECT_AFTER_MS - silenceMs));
  const heartbeat = await heartbeats.last(target.org, lease);
  if (heartbeat.at_ms !== before.at_ms) return undefined;
  const task = await giveUp(orchestrator, target, lease, heartbeat, author);
  return task.summary.status === 'INTERRUPTED' ? task : undefined;
}

/** The output and the usage that the runner last showed are all that is left of it. */
async function giveUp(
  { tasks }: Orchestrator,
  target: JobTarget,
  lease: TaskGrant,
  heartbeat: Heartbeat,
  author: Author,
): Promise<Task> {
  const { tail, usage } = heartbeat;
  const reportId =
    tail || usage ? await tasks.reports.store(target.org, target.key, reportOf(heartbeat)) : null;
  return tasks.change(target, author, (task) => abandon(task, lease, reportId, usage));
}
