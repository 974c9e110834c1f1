import { z } from 'zod';
import { Refusal, type RefusalCode, refusalCodes } from '../errors.ts';
import { jsonObject } from '../json.ts';
import { nativeDeletion } from '../sessions/fields.ts';

/** A query for one runner, answered while its asker waits. Nothing of it is stored. */
export interface RunnerQuery<Request = unknown, Reply = unknown> {
  name: string;
  /** A runner is a client, so its reply is checked. */
  reply: z.ZodType<Reply>;
  /** Carries the type; never set. */
  request?: Request;
}

function runnerQuery<Request>(name: string): <Reply>(reply: z.ZodType<Reply>) => RunnerQuery<Request, Reply> {
  return (reply) => ({ name, reply });
}

export const runnerRefusal = z.object({
  code: z.enum(Object.keys(refusalCodes) as RefusalCode[]),
  message: z.string().min(1),
  hint: z.string().min(1),
  details: jsonObject.optional(),
});

/** Stands in for a reply or a refusal of the wrong shape. */
export function unreadableAnswer(): Refusal {
  return new Refusal(
    'runner.unavailable',
    'The runner gave an answer that this server cannot read.',
    'Run the same release of Synod on both.',
  );
}

/** Resolves links, and refuses a folder that is missing or not allowed. */
export const locateWorkspace = runnerQuery<{
  project: string | null;
  workspace: string;
  team: string | null;
}>('locate_workspace')(z.object({ path: z.string(), free_slots: z.number() }));

export const runnerState = z.object({
  config_path: z.string().nullable(),
  config_file_changed_since_start: z.boolean(),
  settings: jsonObject.describe('The settings as loaded, without secrets.'),
  slots: z.object({ total: z.number(), busy: z.number(), free: z.number() }),
  jobs: z.array(z.string()).describe('The ids of the tasks that it holds, running or waiting.'),
  sessions: z.array(z.string()).default([]).describe('The sessions whose agents it runs. They take no slot.'),
  workspaces: z
    .array(z.object({ path: z.string(), held_by: z.string() }))
    .describe('Who holds each workspace for writing.'),
});
export const describeRunner = runnerQuery<Record<string, never>>('describe')(runnerState);

export const modelCatalogue = z.object({
  models: z.array(z.object({ id: z.string(), label: z.string(), price: jsonObject.optional() })),
  price_references: z.array(jsonObject),
});
export const listModels = runnerQuery<{ agent: string }>('list_models')(modelCatalogue);

/** The runner records the revert itself, so that it is on record even if the asker has gone. */
export const revertChanges = runnerQuery<{
  run_id: string;
  workspace_path: string;
  dry_run: boolean;
  wait_ms: number;
}>('revert')(
  z.object({
    reverted_files: z.array(z.string()),
    reverted_index: z.array(z.string()).default([]),
    warnings: z.array(z.string()).default([]),
    backup_artifact_id: z.string().nullable(),
  }),
);

/** Has the agent delete its own record of a closed session. */
export const deleteNativeSession = runnerQuery<{ subagent: string; native_id: string; cwd: string }>(
  'delete_native_session',
)(z.object({ native: nativeDeletion }));

/** Has the runner remove what it keeps of a task that is being erased. */
export const forgetTask = runnerQuery<{ run_id: string }>('forget_task')(z.object({}));
