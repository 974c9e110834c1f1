import type { BudgetLimit, JsonObject, RunView } from '@synod/contracts';
import { type ReactNode, useState } from 'react';
import { useAction } from '../api/queries.ts';
import { ActionDialog, Opener } from '../ui/dialog.tsx';
import { Field, Select } from '../ui/form.tsx';

interface Props {
  run: RunView;
  close(): void;
}

export function RunActions({ run }: { run: RunView }): ReactNode {
  return (
    <>
      {run.status === 'queued' && (
        <Opener label="Start" className="button primary">
          {(close) => <Release run={run} close={close} />}
        </Opener>
      )}
      {run.status === 'failed' && (
        <Opener label="Retry" className="button primary">
          {(close) => <Retry run={run} close={close} />}
        </Opener>
      )}
      {run.waiting_on.some(({ signal }) => signal) && (
        <Opener label="Signal" className="button primary">
          {(close) => <Signal run={run} close={close} />}
        </Opener>
      )}
      {!run.ended_at && <Opener label="Cancel">{(close) => <Cancel run={run} close={close} />}</Opener>}
    </>
  );
}

function Release({ run: { run_id }, close }: Props): ReactNode {
  const advance = useAction('advanceRun', close);
  return (
    <ActionDialog
      title="Start this run?"
      verb="Start run"
      action={advance}
      onClose={close}
      onSubmit={() => advance.mutate({ run_id })}
    >
      <p>It was held, and no step has run yet.</p>
    </ActionDialog>
  );
}

function Signal({ run: { run_id, waiting_on }, close }: Props): ReactNode {
  const send = useAction('signalRun', close);
  const names = [...new Set(waiting_on.flatMap(({ signal }) => signal ?? []))];
  const [signal, setSignal] = useState(names[0] ?? '');
  const [text, setText] = useState('');
  // The gateway takes an object as JSON text too, and says what is wrong with it.
  const submit = (): void => send.mutate({ run_id, signal, payload: text.trim() as unknown as JsonObject });
  return (
    <ActionDialog title="Send a signal" verb="Send signal" action={send} onClose={close} onSubmit={submit}>
      <Field label="Name">
        <Select value={signal} options={names.map((name) => [name, name])} onChange={setSignal} />
      </Field>
      <Field label="Payload" optional hint="A JSON object, which the steps that follow can read.">
        <textarea rows={4} onChange={(event) => setText(event.target.value)} />
      </Field>
    </ActionDialog>
  );
}

function Cancel({ run: { run_id }, close }: Props): ReactNode {
  const cancel = useAction('cancelRun', close);
  const [reason, setReason] = useState('');
  return (
    <ActionDialog
      danger
      title="Cancel this run?"
      verb="Cancel run"
      action={cancel}
      onClose={close}
      onSubmit={() => cancel.mutate({ run_id, reason: reason || undefined })}
    >
      <p>Its open work and approvals are withdrawn. A cancelled run cannot be resumed.</p>
      <Field label="Reason" optional>
        <input maxLength={1000} onChange={(event) => setReason(event.target.value)} />
      </Field>
    </ActionDialog>
  );
}

function Retry({ run: { run_id, error, budget }, close }: Props): ReactNode {
  const retry = useAction('retryStep', close);
  const [raised, setRaised] = useState('');
  const limit = error?.code === 'budget.exceeded' ? (error.details?.limit as BudgetLimit) : undefined;
  const submit = (): void => retry.mutate({ run_id, budget: limit && { [limit]: Number(raised) } });
  return (
    <ActionDialog title="Retry this run?" verb="Retry run" action={retry} onClose={close} onSubmit={submit}>
      <p>The step that failed runs again, with those that its failure cancelled. Finished work is kept.</p>
      {limit && (
        <Field label={`New ${limit}`} hint={`The run stopped at its limit of ${budget[limit]}.`}>
          <input
            type="number"
            required
            step="any"
            min={budget[limit]}
            onChange={(event) => setRaised(event.target.value)}
          />
        </Field>
      )}
    </ActionDialog>
  );
}
