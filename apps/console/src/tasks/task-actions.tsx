import { historyLines } from '@synod/contracts';
import type { ReactNode } from 'react';
import { useAction } from '../api/actions.ts';
import type { Answer } from '../api/operations.ts';
import { ActionDialog, Opener } from '../ui/dialog.tsx';
import { Text } from '../ui/text.tsx';

export type TaskResult = Answer<'getTaskResult'>;

interface Props {
  task: TaskResult;
  close(): void;
}

export function TaskActions({ task }: { task: TaskResult }): ReactNode {
  if (!task.is_terminal)
    return (
      <Opener key="cancel" label="Cancel">
        {(close) => <Cancel task={task} close={close} />}
      </Opener>
    );
  if (task.reverted_at || task.changed_files.length + task.index_changes.length === 0) return null;
  return (
    <Opener key="revert" label="Revert">
      {(close) => <Revert task={task} close={close} />}
    </Opener>
  );
}

function Cancel({ task: { run_id }, close }: Props): ReactNode {
  const cancel = useAction('cancelSubagentRun', 'cancel the task', close);
  return (
    <ActionDialog
      danger
      title="Cancel this task?"
      verb="Cancel task"
      action={cancel}
      onClose={close}
      onSubmit={() => cancel.send({ run_id })}
    >
      <p>The changes that it has made so far stay, and can be reverted.</p>
    </ActionDialog>
  );
}

function Revert({ task, close }: Props): ReactNode {
  const { run_id, changed_files, index_changes } = task;
  const kept = historyLines(task.commits, task.ref_changes);
  const revert = useAction('revertSubagentRun', 'revert the task', close);
  return (
    <ActionDialog
      danger
      title="Revert this task?"
      verb="Revert changes"
      action={revert}
      onClose={close}
      onSubmit={() => revert.send({ run_id })}
    >
      <p>
        These files go back to what they were before it, also in git's index. If any has been changed or
        staged since, nothing is touched.
      </p>
      <Text code>{[...new Set([...changed_files, ...index_changes])].sort().join('\n')}</Text>
      {kept.length > 0 && (
        <>
          <p>What it did to git's history stays.</p>
          <Text code>{kept.join('\n')}</Text>
        </>
      )}
    </ActionDialog>
  );
}
