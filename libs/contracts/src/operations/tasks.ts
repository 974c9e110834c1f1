import { z } from 'zod';
import {
  forTeam,
  id,
  idempotencyKey,
  name,
  nameWarning,
  nextCursor,
  onlyTeam,
  ownTeam,
  paging,
  time,
  waitMs,
} from '../fields.ts';
import { jsonObject } from '../json.ts';
import { DEFAULT_WAIT_MS } from '../limits.ts';
import { operation } from '../operation.ts';
import {
  agentFolder,
  sandboxRequest,
  taskCommit,
  taskError,
  taskFindings,
  taskLogs,
  taskMode,
  taskProfile,
  taskRefChange,
  taskStatus,
} from '../tasks/fields.ts';

const tasks = { toolset: 'tasks', scope: 'team', service: 'orchestrator', roles: ['delegate'] } as const;
const runId = id.describe('From run_subagent.');

const taskSummary = z.object({
  run_id: z.string(),
  status: taskStatus,
  task_name: z.string().nullable(),
  prompt_excerpt: z.string().optional().describe("The prompt's start, on one line."),
  agent_path: z.string(),
  agent: z.string(),
  project: z.string().nullable(),
  workspace: z.string(),
  profile: taskProfile,
  mode: taskMode,
  thread: z.string().nullable(),
  runner: z.string().nullable(),
  team: ownTeam,
  started_by: z.string(),
  created_at: time,
  started_at: time.nullable(),
  ended_at: time.nullable(),
  reverted_at: time.nullable(),
});
export type TaskSummary = z.infer<typeof taskSummary>;

const standing = {
  run_id: z.string(),
  status: taskStatus,
  is_terminal: z.boolean(),
  next_action: z.string(),
};
const changesAvailable = z
  .boolean()
  .describe('Whether the changes are known. While it is false, an empty changed_files means nothing.');
const result = taskFindings.extend({
  error: taskError.nullable(),
  changed_files_available: changesAvailable,
});
export type TaskResult = z.infer<typeof result>;

export const runSubagent = operation({
  ...tasks,
  name: 'run_subagent',
  description:
    'Hand one task to a coding agent (Claude Code, Codex, Gemini and others) that works in a folder on a runner. It knows nothing of your conversation, so put all it needs in the prompt. It only reads unless mode is workspace-write; what it changes is listed in the result and can be undone with revert_subagent_run. The answer comes at once, with a run_id for get_task_status, unless you set wait_for_result.',
  input: z.strictObject({
    prompt: z.string().regex(/\S/, 'must not be blank').describe('The whole task.'),
    agent: name.default('auto').describe("Such as claude, codex or gemini. auto is the runner's default."),
    project: name.optional().describe('A name from list_projects.'),
    workspace: agentFolder.default('.'),
    profile: taskProfile.default('inspect').describe('The kind of work, which picks a short preamble.'),
    mode: taskMode.default('read-only').describe('workspace-write lets the agent change files.'),
    sandbox: sandboxRequest
      .optional()
      .describe(
        'strict sends the task only to a runner that confines it to its workspace and to listed hosts.',
      ),
    task_name: name.optional().describe('A short name to show.'),
    model: name
      .regex(/^[^\s-]\S*$/, 'must be a model id')
      .optional()
      .describe('An id from list_agent_models.'),
    thread: name
      .optional()
      .describe("Tasks with one thread, workspace and agent share the agent's conversation, in turn."),
    session_policy: z
      .enum(['auto', 'continue', 'new'])
      .default('auto')
      .describe('For a thread: auto resumes it if it exists, continue insists on that, new starts it over.'),
    wait_for_result: z.boolean().default(false).describe('Wait for the task to end.'),
    timeout_sec: z
      .number()
      .min(0)
      .optional()
      .describe('How long to wait, by default 50 and at most 3600. The task goes on afterwards.'),
    team: forTeam,
    idempotency_key: idempotencyKey,
  }),
  waitsMs: ({ wait_for_result, timeout_sec = DEFAULT_WAIT_MS / 1000 }) =>
    wait_for_result ? Math.round(timeout_sec * 1000) : 0,
  output: z.object({
    ...result.partial().shape,
    ...standing,
    agent: z.string(),
    task_name: z.string().nullable(),
    agent_path: z.string(),
    timed_out: z.boolean().describe('The wait ended before the task did.'),
    warnings: z.array(z.string()),
  }),
  refusals: ['executor.unavailable', 'runner.unavailable', 'workspace.not_allowed', 'idempotency.conflict'],
});

export const getTaskStatus = operation({
  ...tasks,
  name: 'get_task_status',
  description: 'See how a task is getting on. With wait_ms, the answer comes as soon as the task ends.',
  readOnly: true,
  input: z.strictObject({
    run_id: runId,
    wait_ms: waitMs,
    detail: z.boolean().default(false).describe('Add times, metadata and the result.'),
  }),
  output: z.object({
    ...taskSummary.partial().shape,
    ...result.partial().shape,
    ...standing,
    can_cancel: z.boolean(),
    progress_signal: z.enum(['queued', 'starting', 'active', 'quiet', 'cancelling', 'ended']),
    recent_output_tail: z.string(),
    log_updated_at: time.nullable(),
    queue_reason: z.string().nullable().describe('Why it has not started.'),
    changed_files_available: changesAvailable,
    usage: taskFindings.shape.usage.describe('So far, if the agent reports it as it goes.'),
  }),
});

export const getTaskResult = operation({
  ...tasks,
  name: 'get_task_result',
  description:
    "Get a task's answer, the files that it changed, its cost and any error. Until it has ended, only the cost so far is there.",
  readOnly: true,
  input: z.strictObject({
    run_id: runId,
    include_output: z.boolean().default(false).describe('Add stdout, stderr and executor_log.'),
    raw: z.boolean().default(false).describe('Add the stored record, with the prompt.'),
  }),
  output: z.object({
    ...taskSummary.shape,
    ...result.shape,
    ...taskLogs.partial().shape,
    ...standing,
    revert_pending: z
      .boolean()
      .describe('A revert has been asked for, and waits for its folder or is under way.'),
    backup_artifact_id: z.string().nullable().describe('After a revert, a patch of what it overwrote.'),
    raw: jsonObject.optional(),
  }),
});

export const listSubagentRuns = operation({
  ...tasks,
  service: 'projector',
  name: 'list_subagent_runs',
  description: 'List your tasks, newest first. A change can take a moment to show.',
  readOnly: true,
  input: z.strictObject({
    status: taskStatus.optional().describe('Only tasks with this status.'),
    agent: name.optional().describe('Only tasks of this agent.'),
    project: name.optional().describe('Only tasks in this project.'),
    team: onlyTeam,
    ...paging,
  }),
  output: z.object({ runs: z.array(taskSummary), next_cursor: nextCursor, warning: nameWarning }),
});

const cancellation = z.object({
  ...standing,
  cancel_requested: z.boolean().describe('False if the task had ended by itself.'),
  runner: z.string().nullable().describe('The runner that holds or held the task.'),
});
/** Longer than an agent is given to stop, so that the answer usually shows the end. */
const STOP_WAIT_MS = 8000;

export const cancelSubagentRun = operation({
  ...tasks,
  name: 'cancel_subagent_run',
  description:
    'Stop a task. Its agent gets a moment to exit. Changes made so far stay, are listed in the result, and can be reverted. Cancelling an ended task is harmless.',
  input: z.strictObject({ run_id: runId }),
  waitsMs: () => STOP_WAIT_MS,
  output: cancellation,
});

export const forceCancelSubagentRun = operation({
  ...tasks,
  name: 'force_cancel_subagent_run',
  description:
    "Kill a task's processes at once, for when cancel_subagent_run has not stopped it. If its runner is gone, the task becomes INTERRUPTED.",
  input: z.strictObject({ run_id: runId }),
  waitsMs: () => STOP_WAIT_MS,
  output: cancellation,
});

export const reconcileTasks = operation({
  ...tasks,
  name: 'reconcile_tasks',
  description:
    'Close your running tasks whose runner is gone, as INTERRUPTED, and touch no others. This also happens by itself when their leases run out.',
  input: z.strictObject({}),
  output: z.object({ reconciled: z.array(z.object({ run_id: z.string(), status: taskStatus })) }),
});

export const revertSubagentRun = operation({
  ...tasks,
  name: 'revert_subagent_run',
  description:
    'Undo the changes of an ended task to files and to the git index, byte for byte. Its commits and branches are kept, and named. If any of those files has been changed or staged since, it refuses with revert.conflict and touches nothing. What it overwrites is kept as an artifact.',
  input: z.strictObject({
    run_id: runId,
    dry_run: z.boolean().default(false).describe('Only say what would be reverted.'),
  }),
  waitsMs: () => DEFAULT_WAIT_MS,
  output: z.object({
    run_id: z.string(),
    dry_run: z.boolean(),
    reverted_files: z.array(z.string()),
    reverted_index: z.array(z.string()).describe("The paths that it put back in git's index."),
    kept_commits: z.array(taskCommit).describe('The commits that the task made. They stay.'),
    kept_refs: z
      .array(taskRefChange)
      .describe('What the task did to branches, tags, stashes and HEAD. It stays.'),
    warnings: z.array(z.string()).describe('What else is not undone.'),
    already_reverted: z.boolean(),
    backup_artifact_id: z.string().nullable(),
  }),
  refusals: ['revert.conflict', 'runner.unavailable'],
});
