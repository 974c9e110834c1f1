import { getPatch, getRun, type RunView } from '@synod/contracts';
import { applyPatch, Git, WorkspaceFailure } from '@synod/runner';
import type { Context } from '../client/context.ts';
import { CommandError } from '../command-error.ts';
import { counted } from '../terminal/format.ts';
import { indented } from '../terminal/text.ts';
import { bytesOf, NO_CHANGES, warningsOf } from './patch.ts';
import { fileLines, versionName } from './view.ts';

const ABOUT_SUBMODULES =
  '.gitmodules has changed. A submodule that was added or moved arrives as plain files: put it in place with git submodule add or git mv.';

export async function apply(
  context: Context,
  run_id: string,
  { branch, force }: { branch?: string; force?: boolean },
): Promise<void> {
  const { variables, workingDir: folder } = context.invocation;
  const result = await context.call(getPatch, { run_id });
  const { commit, artifact_id, uncommitted } = result;
  const warnings = warningsOf(result);
  if (warnings.length > 0 && !force)
    throw new CommandError(
      `${warnings.join(' ')} Nothing was applied. To take its changes anyway, pass --force.`,
    );
  context.err.print(warnings);
  if (commit === null || artifact_id === null || result.changed_files.length === 0)
    return context.answer({ top: null, changed_files: [], deleted_files: [], commits: [] }, () => [
      NO_CHANGES,
    ]);

  const run = {
    commit,
    uncommitted: uncommitted?.artifact_id ? await bytesOf(context, uncommitted.artifact_id) : undefined,
    patch: await bytesOf(context, artifact_id),
  };
  const onto =
    branch === undefined
      ? undefined
      : { name: branch, message: messageOf(await context.call(getRun, { run_id })) };
  const applied = await applyPatch(new Git(variables), run, { folder, branch: onto, force }).catch(
    (error: unknown) => {
      throw error instanceof WorkspaceFailure
        ? new CommandError(`Nothing was applied. ${error.message.replaceAll('\n', ' ')}`)
        : error;
    },
  );

  const { top, changed_files, deleted_files, commits } = applied;
  if (changed_files.some((path) => /(^|\/)\.gitmodules$/.test(path))) context.err.print([ABOUT_SUBMODULES]);
  const deleted = new Set(deleted_files);
  const listed = indented(
    fileLines(changed_files.map((path) => (deleted.has(path) ? `${path} (deleted)` : path))),
  );
  const files = counted(changed_files.length, 'file');
  context.answer(applied, () => {
    if (changed_files.length === 0) return [`The run's changes are in ${branch ?? top} already.`];
    if (branch === undefined) return [`Changed ${files} in ${top}.`, ...listed];
    return [
      `Committed ${files} on the branch ${branch}.`,
      ...listed,
      ...(uncommitted?.included
        ? ['The uncommitted work that the run started from is on the branch too.']
        : []),
      ...commits
        .slice(1)
        .map(({ path }) => `The submodule ${path} has a branch of that name too. Push it first.`),
    ];
  });
}

function messageOf(run: RunView): string {
  return `${run.title?.trim() || `Apply the changes of ${versionName(run)}`}\n\nSynod-Run: ${run.run_id}`;
}
