import { z } from 'zod';
import { id, name, waitMs } from '../fields.ts';
import { jsonObject } from '../json.ts';
import { operation } from '../operation.ts';
import { endedTaskStatus, taskError, taskFindings, taskLogs, taskUsage } from '../tasks/fields.ts';
import { projectTeams, runnerProfile } from './profile.ts';

const own = { toolset: 'tasks', scope: 'team', roles: ['runner'], service: 'orchestrator' } as const;
const fromLease = { ...own, refusals: ['lease.lost'] } as const;
const nothing = z.object({});

export const registerRunner = operation({
  ...own,
  name: 'runner.register',
  description: 'Say what this runner has. It counts as live for lease_sec from each call.',
  input: z.strictObject({ runner: runnerProfile }),
  output: nothing,
});

export const deregisterRunner = operation({
  ...own,
  name: 'runner.deregister',
  description: 'Say that this runner takes no more work. The claims that wait under its name return.',
  input: z.strictObject({ runner_id: id, runner: name.optional() }),
  output: nothing,
});

const job = z.object({
  kind: z.string(),
  id: z.string(),
  lease_token: z.string(),
  traceparent: z.string().optional(),
  team: z.string().optional(),
  /** What to do. Its shape depends on the kind. */
  order: jsonObject,
});
export type Job = z.infer<typeof job>;

export const claimJob = operation({
  ...own,
  service: 'leases',
  name: 'runner.claim',
  description: 'Take, under a lease, the oldest job whose needs are all among the offers.',
  input: z.strictObject({
    runner_id: id,
    runner: name,
    offers: z.array(z.string().max(300)).max(1000),
    project_teams: z
      .record(name, projectTeams.nullable())
      .optional()
      .describe('The teams of each project. One that is null or left out serves all.'),
    lease_sec: runnerProfile.shape.lease_sec,
    wait_ms: waitMs,
  }),
  output: z.object({ job: job.nullable() }),
});

export const listenForQueries = operation({
  ...own,
  service: 'leases',
  name: 'runner.listen',
  description: 'Wait for questions to this runner. Each is handed out once.',
  input: z.strictObject({ runner_id: id, wait_ms: waitMs }),
  output: z.object({
    errands: z.array(z.object({ errand_id: z.string(), name: z.string(), request: jsonObject })),
  }),
});

export const answerQuery = operation({
  ...own,
  service: 'leases',
  name: 'runner.answer',
  description: 'Give the reply to a question from runner.listen, or the refusal of it.',
  input: z.strictObject({ errand_id: id, reply: jsonObject.optional(), error: jsonObject.optional() }),
  output: nothing,
});

const stop = z.enum(['cancel', 'kill']).nullable().describe('Set once the task is to be stopped.');

export const startTask = operation({
  ...fromLease,
  name: 'runner.start_task',
  description: 'Record that the agent is about to start. From here on, the task is never offered again.',
  input: z.strictObject({ lease_token: id, workspace_path: z.string().max(4096) }),
  output: nothing,
});

export const renewTask = operation({
  ...fromLease,
  name: 'runner.renew_task',
  description: "Renew a task's lease and show its progress, then wait for an order to stop it.",
  input: z.strictObject({
    lease_token: id,
    tail: z.string().max(20_000).optional().describe('The end of the output so far.'),
    quiet_ms: z.number().min(0).optional().describe('How long ago the agent last wrote.'),
    waiting_for: z.string().max(5000).optional().describe('Why it has not started.'),
    usage: taskUsage.optional().describe('The total so far.'),
    stopping: stop.optional().describe('The order that the runner is already obeying.'),
    wait_ms: waitMs,
  }),
  output: z.object({ stop }),
});

export const releaseTask = operation({
  ...fromLease,
  name: 'runner.release_task',
  description: 'Give back a task that has not started.',
  input: z.strictObject({ lease_token: id }),
  output: nothing,
});

export const finishTask = operation({
  ...fromLease,
  name: 'runner.finish_task',
  description:
    'Close a task, once none of its processes is left. One that was closed because its runner was away still takes this report. Repeating it is harmless.',
  input: z.strictObject({
    lease_token: id,
    status: endedTaskStatus,
    error: taskError.optional(),
    changes_known: z.boolean(),
    findings: taskFindings,
    logs: taskLogs,
  }),
  output: nothing,
});

export const recordRevert = operation({
  ...own,
  name: 'runner.record_revert',
  description: "Record that a task's changes were undone. Repeating it is harmless.",
  input: z.strictObject({ run_id: id, files: z.number().int().min(0), backup_artifact_id: id.optional() }),
  output: nothing,
});
