import { isAbsolute, resolve } from 'node:path';
import {
  cancelSubagentRun,
  forceCancelSubagentRun,
  historyLines,
  listSubagentRuns,
  revertSubagentRun,
  runSubagent,
  type TaskProfile,
  type TaskStatus,
  type TaskSummary,
} from '@synod/contracts';
import type { Context } from '../client/context.ts';
import { readText } from '../client/files.ts';
import { printList } from '../client/listing.ts';
import { askLocalServer } from '../local/client.ts';
import { standingLine } from '../runs/view.ts';
import { counted, status, suggestion } from '../terminal/format.ts';
import { teamColumn, timeColumn } from '../terminal/table.ts';
import { indented } from '../terminal/text.ts';
import { listUnder, warningLines, watch } from './watch.ts';

interface RunOptions {
  agent?: string;
  model?: string;
  sandbox?: 'strict';
  write?: boolean;
  project?: string;
  workspace?: string;
  profile?: TaskProfile;
  team?: string;
  thread?: string;
  name?: string;
  detach?: boolean;
  idempotencyKey?: string;
}

export async function run(context: Context, prompt: string, options: RunOptions): Promise<void> {
  const { agent, model, project, thread, sandbox, write } = options;
  const queued = await context.call(runSubagent, {
    prompt: prompt === '-' ? await readText(context.invocation, prompt) : prompt,
    agent,
    model,
    sandbox,
    project,
    thread,
    workspace: project === undefined ? await ownFolder(context, options.workspace) : options.workspace,
    mode: write ? 'workspace-write' : 'read-only',
    profile: options.profile ?? (write ? 'implement' : 'inspect'),
    team: options.team,
    task_name: options.name,
    idempotency_key: options.idempotencyKey,
  });
  if (!options.detach) return watch(context, queued.run_id);
  context.err.print(warningLines(queued.warnings));
  context.answer(queued, () => [queued.run_id]);
  context.advise(suggestion('To follow it', `synod tasks watch ${queued.run_id}`));
}

/** As under `synod mcp`, the local runner is allowed into the folder that the command is run in. */
async function ownFolder(context: Context, workspace = '.'): Promise<string> {
  const { workingDir } = context.invocation;
  const { folder } = await context.server();
  if (folder) await askLocalServer(folder, 'connect', { folder: workingDir });
  // An absolute path may be one on another machine, with another system's separators.
  return isAbsolute(workspace) ? workspace : resolve(workingDir, workspace);
}

export function list(
  context: Context,
  options: { status?: TaskStatus; agent?: string; project?: string; team?: string; limit: number },
): Promise<void> {
  const { agent, project, team, limit } = options;
  return printList<'runs', TaskSummary>(context, {
    field: 'runs',
    limit,
    page: (paging) =>
      context.call(listSubagentRuns, { status: options.status, agent, project, team, ...paging }),
    columns: [
      { heading: 'ID', cell: ({ run_id }) => run_id },
      { heading: 'STATUS', cell: (task) => status(task.status) },
      { heading: 'AGENT', cell: (task) => task.agent },
      { heading: 'NAME', cell: (task) => task.task_name ?? task.prompt_excerpt ?? '', isProse: true },
      { heading: 'WHERE', cell: (task) => task.project ?? task.workspace, isProse: true },
      timeColumn('STARTED', ({ created_at }) => created_at),
      teamColumn,
    ],
    whenEmpty: 'No tasks were found.',
  });
}

export async function cancel(
  context: Context,
  run_id: string,
  { force }: { force?: boolean },
): Promise<void> {
  const task = await context.call(force ? forceCancelSubagentRun : cancelSubagentRun, { run_id });
  context.answer(task, () => [standingLine(task)]);
  if (!task.is_terminal && !force)
    context.advise(suggestion('It was asked to stop. To kill it', `synod tasks cancel --force ${run_id}`));
}

export async function revert(
  context: Context,
  run_id: string,
  { dryRun }: { dryRun?: boolean },
): Promise<void> {
  const result = await context.call(revertSubagentRun, { run_id, dry_run: dryRun });
  const { reverted_files: files, backup_artifact_id: backup } = result;
  context.answer(result, () =>
    result.already_reverted
      ? [`${run_id} has been reverted before.`]
      : [
          `${dryRun ? 'Would revert' : 'Reverted'} ${counted(files.length, 'file')}.`,
          ...indented(files),
          ...listUnder(`${dryRun ? 'Would restore' : 'Restored'} in git's index:`, result.reverted_index),
          ...listUnder(
            `${dryRun ? 'Would keep' : 'Kept'} in git's history:`,
            historyLines(result.kept_commits, result.kept_refs),
          ),
          ...(backup ? [`What was overwritten is kept in the artifact ${backup}.`] : []),
        ],
  );
  if (!context.wantsJson) context.err.print(warningLines(result.warnings));
}
