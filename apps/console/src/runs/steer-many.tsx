import { hasEnded, type RunRow, type Steered } from '@synod/contracts';
import { type ReactNode, useState } from 'react';
import { useAction } from '../api/actions.ts';
import { useKept } from '../api/kept.ts';
import { counted } from '../text/format.ts';
import { visible } from '../text/visible.ts';
import { given, TextField } from '../ui/controls.tsx';
import { Confirm } from '../ui/dialog.tsx';
import type { Selection } from '../ui/selection.tsx';
import { Notice } from '../ui/states.tsx';
import { ClosingChoice } from './pull-requests.tsx';

const NAMED = 10;

interface Outcome {
  title: string;
  refused: { run_id: string; text: string }[];
}

/** Cancels or retries the ticked runs by their ids, so that it takes none that the person did not see. */
export function SteerMany({ selection }: { selection: Selection<RunRow> }): ReactNode {
  const { entries, nameOf } = selection;
  const live = entries.filter(({ status }) => !hasEnded(status));
  const failed = entries.filter(({ status }) => status === 'failed');
  const [closes, setCloses] = useState(false);
  const [reason, setReason, forgetReason] = useKept('cancel many', '');
  const [from, setFrom, forgetFrom] = useKept('retry many from', '');
  const [outcomes, setOutcomes] = useState<Outcome[]>([]);

  function tell(runs: RunRow[], done: string, { results }: Steered): void {
    const errors = new Map(results.map(({ run_id, error }) => [run_id, error]));
    const refused = runs.flatMap((run) => {
      const error = errors.get(run.run_id);
      return error ? { run_id: run.run_id, text: `${nameOf(run)}: ${error.message}` } : [];
    });
    const title = `${done} ${runs.length - refused.length} of ${counted(runs.length, 'run')}.`;
    setOutcomes((before) => [...before.filter((one) => one.refused.length > 0), { title, refused }]);
    selection.set(runs, false);
  }
  const cancel = useAction('cancelRuns', 'cancel the runs', (answer) => {
    forgetReason();
    setCloses(false);
    tell(live, 'Cancelled', answer);
  });
  const retry = useAction('retryRuns', 'retry the runs', (answer) => {
    forgetFrom();
    tell(failed, 'Retried', answer);
  });
  const idsOf = (runs: RunRow[]): string[] => runs.map(({ run_id }) => run_id);

  return (
    <>
      {outcomes.map((outcome, at) => (
        <Notice
          key={at}
          tone={outcome.refused.length > 0 ? 'bad' : 'good'}
          title={outcome.title}
          action={
            <button
              type="button"
              className="button slim"
              onClick={() => setOutcomes(outcomes.toSpliced(at, 1))}
            >
              Dismiss
            </button>
          }
        >
          {outcome.refused.map(({ run_id, text }) => (
            <p key={run_id}>{visible(text)}</p>
          ))}
        </Notice>
      ))}
      <div className="row wrap steer-many">
        <span className="muted grow">
          {entries.length > 0 ? `${entries.length} selected` : 'Tick runs to cancel or retry many at once.'}
        </span>
        {failed.length > 0 && (
          <Confirm
            label={`Retry ${failed.length} failed`}
            title={`Retry ${counted(failed.length, 'run')}?`}
            verb={`Retry ${counted(failed.length, 'run')}`}
            action={retry}
            onConfirm={() => retry.send({ run_ids: idsOf(failed), from_node: given(from) })}
          >
            <p>What failed runs again, and finished work is kept. A run that a person rejected is skipped.</p>
            <Names of={failed} nameOf={nameOf} />
            <TextField
              label="From node"
              name="from_node"
              optional
              hint="This node and all after it run again."
              value={from}
              onChange={setFrom}
            />
          </Confirm>
        )}
        {live.length > 0 && (
          <Confirm
            label={`Cancel ${live.length} live`}
            title={`Cancel ${counted(live.length, 'run')}?`}
            verb={`Cancel ${counted(live.length, 'run')}`}
            action={cancel}
            onConfirm={() =>
              cancel.send({ run_ids: idsOf(live), reason: reason || undefined, close_pull_requests: closes })
            }
          >
            <p>Their open work, approvals and child runs are withdrawn. A cancelled run cannot be resumed.</p>
            <Names of={live} nameOf={nameOf} />
            <TextField label="Reason" optional maxLength={1000} value={reason} onChange={setReason} />
            <ClosingChoice value={closes} onChange={setCloses} />
          </Confirm>
        )}
      </div>
    </>
  );
}

function Names({ of, nameOf }: { of: RunRow[]; nameOf(run: RunRow): string }): ReactNode {
  return (
    <ul aria-label="Selected runs">
      {of.slice(0, NAMED).map((run) => (
        <li key={run.run_id} className="clip">
          {visible(nameOf(run))}
        </li>
      ))}
      {of.length > NAMED && <li className="muted">and {of.length - NAMED} more</li>}
    </ul>
  );
}
