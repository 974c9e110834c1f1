import { historyLines } from '@synod/contracts';
import type { ReactNode } from 'react';
import { type Action, useAction } from '../api/actions.ts';
import type { Answer } from '../api/operations.ts';
import { DownloadButton } from '../ui/artifact.tsx';
import { Confirm } from '../ui/dialog.tsx';
import { Notice } from '../ui/states.tsx';
import { Text } from '../ui/text.tsx';

export type TaskResult = Answer<'getTaskResult'>;

interface RevertProps {
  task: TaskResult;
  revert: Action<'revertSubagentRun'>;
}

export function CancelTask({ task: { run_id } }: { task: TaskResult }): ReactNode {
  const cancel = useAction('cancelSubagentRun', 'cancel the task');
  return (
    <Confirm
      label="Cancel"
      title="Cancel this task?"
      verb="Cancel task"
      action={cancel}
      onConfirm={() => cancel.send({ run_id })}
    >
      <p>The changes that it has made so far stay, and can be reverted.</p>
    </Confirm>
  );
}

export function RevertTask({ task, revert }: RevertProps): ReactNode {
  const { run_id, changed_files, index_changes } = task;
  const files = [...new Set([...changed_files, ...index_changes])].sort();
  const kept = historyLines(task.commits, task.ref_changes);
  if (task.reverted_at || task.revert_pending || files.length === 0) return null;
  return (
    <Confirm
      label="Revert"
      title="Revert this task?"
      verb="Revert changes"
      action={revert}
      onConfirm={() => revert.send({ run_id })}
    >
      <p>
        These files go back to what they were before it, also in git's index. If any has been changed or
        staged since it ended, nothing is touched.
      </p>
      <Text code>{files.join('\n')}</Text>
      <Notice tone="waiting" title="Your own edits may go too.">
        What anyone wrote to these files while the task ran counts as the task's. All that is overwritten is
        kept as a backup, which this page then links to.
      </Notice>
      {kept.length > 0 && (
        <>
          <p>What it did to git's history stays.</p>
          <Text code>{kept.join('\n')}</Text>
        </>
      )}
    </Confirm>
  );
}

export function RevertNotice({ task, revert, warnings }: RevertProps & { warnings: string[] }): ReactNode {
  const { reverted_at, revert_pending, backup_artifact_id: backup } = task;
  if (reverted_at)
    return (
      <Notice tone="quiet" title="Its changes were reverted.">
        {warnings.length > 0 && <Text>{warnings.join('\n')}</Text>}
        {backup && (
          <>
            To get back what was overwritten, give the backup to <code>git apply</code>.
            <DownloadButton id={backup} name="overwritten-by-revert.patch" label="Download the backup" />
          </>
        )}
      </Notice>
    );
  if (!revert_pending && !revert.isPending) return null;
  return (
    <Notice tone="busy" title="A revert is pending.">
      It happens as soon as no other task writes in the folder. If that takes about a minute, it is given up.
    </Notice>
  );
}
