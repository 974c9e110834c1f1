import { noFindings, type TaskMode } from '@synod/contracts';
import { holdJob } from '../jobs.ts';
import type { Runner } from '../runner.ts';
import type { Recovered } from '../workspace/index.ts';
import { recoveredEnding } from './ending.ts';
import { deliver, noteChanges } from './findings.ts';

/** What a runner keeps of a task beside its snapshot, to report it after a restart. */
export type TaskNote = { lease_token: string; agent: string; mode: TaskMode; model: string | null };

/** Tells Synod what the tasks changed that the runner's last life left unreported. */
export function reportRecovered(runner: Runner): void {
  for (const task of runner.tracker.recovered.splice(0))
    holdJob(runner, task.taskId, () => report(runner, task));
}

async function report(runner: Runner, { taskId, note, changes, close }: Recovered): Promise<void> {
  const { lease_token, agent, mode, model } = note as TaskNote;
  const findings = { ...noFindings(), model };
  if (changes.status === 'fulfilled') {
    await noteChanges(runner, findings, changes.value, { agent, mode });
  } else {
    const reason = changes.reason instanceof Error ? changes.reason.message : String(changes.reason);
    runner.log.warn({ job: taskId, reason }, "A task's changes could not be recovered");
    findings.warnings.push(`Its changes could not be recovered. ${reason}`);
  }
  const changes_known = changes.status === 'fulfilled';
  const logs = { stdout: '', stderr: '', executor_log: '' };
  const end = { ...recoveredEnding(changes_known), changes_known, findings, logs };
  if (await deliver(runner, runner.log.child({ job: taskId }), lease_token, end)) await close();
}
