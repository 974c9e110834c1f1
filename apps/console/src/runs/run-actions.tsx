import type { JsonObject, RunView } from '@synod/contracts';
import { type ReactNode, useState } from 'react';
import { useAction } from '../api/actions.ts';
import { useKept } from '../api/kept.ts';
import { Erase } from '../erasure/erase.tsx';
import { SelectField, TextField } from '../ui/controls.tsx';
import { ActionDialog, Opener } from '../ui/dialog.tsx';
import { PauseOpener } from './pausing.tsx';
import { ClosingChoice } from './pull-requests.tsx';
import { Retry } from './retry.tsx';

interface Props {
  run: RunView;
  close(): void;
}

export function RunActions({ run }: { run: RunView }): ReactNode {
  return (
    <>
      {run.status === 'queued' && (
        <Opener label="Start" needs="advanceRun" kind="primary">
          {(close) => <Release run={run} close={close} />}
        </Opener>
      )}
      {run.status === 'failed' && (
        <Opener label="Retry" needs="retryStep" kind="primary">
          {(close) => <Retry run={run} close={close} />}
        </Opener>
      )}
      {run.waiting_on.some(({ signal }) => signal) && (
        <Opener label="Signal" needs="signalRun" kind="primary">
          {(close) => <Signal run={run} close={close} />}
        </Opener>
      )}
      <PauseOpener run={run} />
      {run.ended_at && !run.parent_run_id && <Erase noun="run" id={run.run_id} />}
      {!run.ended_at && (
        <Opener label="Cancel" needs="cancelRun">
          {(close) => <Cancel run={run} close={close} />}
        </Opener>
      )}
    </>
  );
}

function Release({ run: { run_id }, close }: Props): ReactNode {
  const advance = useAction('advanceRun', 'start the run', close);
  return (
    <ActionDialog
      title="Start this run?"
      verb="Start run"
      action={advance}
      onClose={close}
      onSubmit={() => advance.send({ run_id })}
    >
      <p>It was held, and no step has run yet.</p>
    </ActionDialog>
  );
}

function Signal({ run: { run_id, waiting_on }, close }: Props): ReactNode {
  const [text, setText, forget] = useKept(`signal ${run_id}`, '');
  const sending = useAction('signalRun', 'send the signal', () => {
    forget();
    close();
  });
  const names = [...new Set(waiting_on.flatMap(({ signal }) => signal ?? []))];
  const [signal, setSignal] = useState(names[0] ?? '');
  // The gateway takes an object as JSON text too, and says what is wrong with it.
  const submit = (): unknown =>
    sending.send({ run_id, signal, payload: text.trim() as unknown as JsonObject });
  return (
    <ActionDialog title="Send a signal" verb="Send signal" action={sending} onClose={close} onSubmit={submit}>
      <SelectField label="Name" value={signal} options={names} onChange={setSignal} />
      <TextField
        label="Payload"
        name="payload"
        optional
        hint="A JSON object, which the steps that follow can read."
        rows={4}
        value={text}
        onChange={setText}
      />
    </ActionDialog>
  );
}

function Cancel({ run: { run_id, pull_request, steps }, close }: Props): ReactNode {
  const [closes, setCloses] = useState(false);
  const mayHaveAny = pull_request?.state === 'open' || steps.some(({ children }) => children);
  const [reason, setReason, forget] = useKept(`cancel ${run_id}`, '');
  const cancel = useAction('cancelRun', 'cancel the run', () => {
    forget();
    close();
  });
  return (
    <ActionDialog
      danger
      title="Cancel this run?"
      verb="Cancel run"
      action={cancel}
      onClose={close}
      onSubmit={() => cancel.send({ run_id, reason: reason || undefined, close_pull_requests: closes })}
    >
      <p>
        Its open work and approvals are withdrawn, and its child runs are cancelled. A cancelled run cannot be
        resumed.
      </p>
      <TextField label="Reason" optional maxLength={1000} value={reason} onChange={setReason} />
      {mayHaveAny && <ClosingChoice value={closes} onChange={setCloses} />}
    </ActionDialog>
  );
}
