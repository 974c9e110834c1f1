import type { RunView } from '@synod/contracts';
import type { ReactNode } from 'react';
import { useAction } from '../api/actions.ts';
import { useKept } from '../api/kept.ts';
import { ActionButton } from '../ui/action.tsx';
import { TextField } from '../ui/controls.tsx';
import { ActionDialog, Opener } from '../ui/dialog.tsx';
import { Notice } from '../ui/states.tsx';
import { Text } from '../ui/text.tsx';
import { RunLink } from './run-link.tsx';

export function PauseOpener({ run: { run_id, ended_at, paused } }: { run: RunView }): ReactNode {
  if (ended_at || paused?.run_id === run_id) return null;
  return (
    <Opener label="Pause" needs="pauseRun">
      {(close) => <Pause run_id={run_id} close={close} />}
    </Opener>
  );
}

function Pause({ run_id, close }: { run_id: string; close(): void }): ReactNode {
  const [reason, setReason, forget] = useKept(`pause ${run_id}`, '');
  const pause = useAction('pauseRun', 'pause the run', () => {
    forget();
    close();
  });
  return (
    <ActionDialog
      title="Pause this run?"
      verb="Pause run"
      action={pause}
      onClose={close}
      onSubmit={() => pause.send({ run_id, reason: reason || undefined })}
    >
      <p>
        No new work is handed out and no child starts, here or in any run below. Agents finish what they hold.
      </p>
      <TextField label="Reason" optional maxLength={1000} value={reason} onChange={setReason} />
    </ActionDialog>
  );
}

export function PauseNotice({ run: { run_id, paused } }: { run: RunView }): ReactNode {
  const resume = useAction('advanceRun', 'resume the run');
  if (!paused) return null;
  const isOwn = paused.run_id === run_id;
  const button = (
    <ActionButton action={resume} kind="primary" onClick={() => resume.send({ run_id })}>
      Resume
    </ActionButton>
  );
  return (
    <Notice tone="waiting" title={`Paused by ${paused.by}`} action={isOwn ? button : undefined}>
      {paused.reason && <Text>{paused.reason}</Text>}
      {!isOwn && (
        <p>
          It goes on when <RunLink id={paused.run_id} /> is resumed.
        </p>
      )}
    </Notice>
  );
}
