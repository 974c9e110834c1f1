import { z } from 'zod';
import { jsonObject } from '../json.ts';

export const taskStatuses = ['QUEUED', 'RUNNING', 'COMPLETED', 'FAILED', 'CANCELLED', 'INTERRUPTED'] as const;
export type TaskStatus = (typeof taskStatuses)[number];
export const taskStatus = z.enum(taskStatuses);
export const endedTaskStatus = taskStatus.exclude(['QUEUED', 'RUNNING']);
export type EndedTaskStatus = z.infer<typeof endedTaskStatus>;

export const taskProfile = z.enum(['inspect', 'implement', 'verify', 'summarize']);
export type TaskProfile = z.infer<typeof taskProfile>;
/** What work can insist on. Anything less is the runner's own choice. */
export const sandboxRequest = z.literal('strict');

export const taskMode = z.enum(['read-only', 'workspace-write']);
export type TaskMode = z.infer<typeof taskMode>;

/** Where a caller wants the agent of a task or a session to work. */
export const agentFolder = z
  .string()
  .min(1)
  .max(4096)
  .refine((path) => !path.includes('\0'), 'must not contain a NUL')
  .describe(
    'The folder to work in, relative to the project. Without a project it is absolute, or under a local synod mcp relative to your own folder.',
  );

/** The code is open text, since a runner may be newer than its server. */
export const taskError = z.object({
  code: z.string().max(100),
  message: z.string().max(10_000),
  hint: z.string().max(2000).optional(),
  details: jsonObject.optional(),
});
export type TaskError = z.infer<typeof taskError>;

/** What a runner needs to carry out a task. */
export const taskOrder = z.object({
  prompt: z.string(),
  agent: z.string(),
  project: z.string().nullable(),
  /** Relative to the project, or else absolute. */
  workspace: z.string(),
  profile: taskProfile,
  mode: taskMode,
  task_name: z.string().nullable(),
  model: z.string().nullable(),
  thread: z
    .object({ name: z.string(), key: z.string(), policy: z.enum(['auto', 'continue', 'new']) })
    .nullable(),
});
export type TaskOrder = z.infer<typeof taskOrder>;

export const taskUsage = z.object({
  tokens: z.number(),
  input_tokens: z.number(),
  output_tokens: z.number(),
  cached_input_tokens: z.number().optional(),
  model_calls: z.number().optional(),
  cost_usd: z.number().nullable(),
  estimated: z.boolean().describe('Whether the cost comes from the price table and not from the agent.'),
});
export type TaskUsage = z.infer<typeof taskUsage>;

const repository = z.string().describe("The repository's folder, relative to the workspace.");

export const taskCommit = z.object({ repository, id: z.string(), subject: z.string() });
export type TaskCommit = z.infer<typeof taskCommit>;

export const taskRefChange = z.object({
  repository,
  name: z
    .string()
    .describe('Such as refs/heads/main, refs/tags/v1, refs/stash, MERGE_HEAD, or HEAD for a switch.'),
  before: z.string().nullable().describe('An object id, or the branch that HEAD was on. Null if it is new.'),
  after: z.string().nullable().describe('Null if it was deleted.'),
});
export type TaskRefChange = z.infer<typeof taskRefChange>;

export const MOST_DENIALS = 50;
export const LONGEST_DENIAL = 300;
export const sandboxDenials = z
  .array(z.string().max(LONGEST_DENIAL))
  .max(MOST_DENIALS)
  .describe("What the runner's sandbox refused: hosts with their ports, and paths where they are known.");

export const taskFindings = z.object({
  summary: z.string().describe("The agent's final answer."),
  changed_files: z.array(z.string()).describe('What this task changed, relative to its workspace, sorted.'),
  ignored_changes: z
    .array(z.string())
    .describe("Changed paths that git ignores, and git's config and hooks. They cannot be reverted."),
  later_changes: z
    .array(z.string())
    .default([])
    .describe('Files written after the agent of a killed runner had ended. A revert leaves them.'),
  index_changes: z.array(z.string()).default([]).describe('Paths that it staged, unstaged or committed.'),
  commits: z.array(taskCommit).default([]).describe('The commits that it made, newest first.'),
  ref_changes: z
    .array(taskRefChange)
    .default([])
    .describe('The branches, tags and stashes that it made, moved or deleted.'),
  diff_summary: z.object({
    files: z.number(),
    additions: z.number(),
    deletions: z.number(),
    lines_counted: z.boolean(),
  }),
  change_set: z.string().nullable().describe('The artifact that holds the changes as a git patch.'),
  artifacts: z
    .array(z.object({ artifact_id: z.string(), name: z.string(), size: z.number(), sha256: z.string() }))
    .describe('The files that the agent declared. Read them with artifact.get.'),
  model: z.string().nullable(),
  usage: taskUsage.nullable(),
  risk_flags: z.array(z.string()),
  warnings: z.array(z.string()),
  sandbox_denials: sandboxDenials.default([]),
});
export type TaskFindings = z.infer<typeof taskFindings>;

export function noFindings(): TaskFindings {
  return {
    summary: '',
    changed_files: [],
    ignored_changes: [],
    later_changes: [],
    index_changes: [],
    commits: [],
    ref_changes: [],
    diff_summary: { files: 0, additions: 0, deletions: 0, lines_counted: false },
    change_set: null,
    artifacts: [],
    model: null,
    usage: null,
    risk_flags: [],
    warnings: [],
    sandbox_denials: [],
  };
}

export const taskLogs = z.object({
  stdout: z.string(),
  stderr: z.string(),
  executor_log: z.string().describe('What the agent did, without transport chatter.'),
});
export type TaskLogs = z.infer<typeof taskLogs>;

export function taskIdOf(key: string): string {
  return `task_${key}`;
}

/** The task's place in a tree of agents. */
export function agentPathOf(taskName: string | null, key: string): string {
  const word = (taskName ?? '').toLowerCase().replace(/[^a-z0-9]+/g, '_');
  return `/root/${/[a-z0-9]/.test(word) ? word : taskIdOf(key)}`;
}
