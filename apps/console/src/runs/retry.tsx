import { type BudgetLimit, isRefusal, type RunView, standingSteps } from '@synod/contracts';
import type { ReactNode } from 'react';
import { useAction } from '../api/actions.ts';
import { useKept } from '../api/kept.ts';
import { binder, given, SelectField, TextField } from '../ui/controls.tsx';
import { ActionDialog } from '../ui/dialog.tsx';

interface Draft {
  from_node: string;
  ref: string;
  raised?: { limit: BudgetLimit; to: string };
}

/** Where a retry starts by itself, if that is not the step that failed. */
const USUAL_STARTS: Record<string, string> = {
  'loop.exhausted': 'The start of the loop',
  'vote.no_proposals': 'The debate',
};

export function Retry({ run, close }: { run: RunView; close(): void }): ReactNode {
  const { run_id, error, budget, workspace } = run;
  const [draft, setDraft, forget] = useKept<Draft>(`retry ${run_id} ${run.ended_at}`, {
    from_node: '',
    ref: '',
  });
  const retry = useAction('retryStep', 'retry the run', () => {
    forget();
    close();
  });
  const refusal = isRefusal(retry.refusal?.error) ? retry.refusal.error : undefined;
  const overspent = [refusal, error].find((one) => one?.code === 'budget.exceeded');
  const limit = (overspent?.details?.limit as BudgetLimit | undefined) ?? draft.raised?.limit;
  const helpful = (refusal?.details?.from_nodes ?? []) as string[];
  const ran = standingSteps(run).filter(({ status, type }) => status !== 'skipped' && type !== 'end');

  const { from_node, ref, raised } = draft;
  const submit = (): unknown =>
    retry.send({
      run_id,
      from_node: from_node || undefined,
      ref: given(ref),
      budget: raised && { [raised.limit]: Number(raised.to) },
    });
  const bind = binder(draft, setDraft);
  return (
    <ActionDialog title="Retry this run?" verb="Retry run" action={retry} onClose={close} onSubmit={submit}>
      <SelectField
        label="Start from"
        name="from_node"
        hint={helpful.length > 0 ? `Starting from ${helpful.join(' or ')} could help.` : undefined}
        options={[
          ['', USUAL_STARTS[error?.code ?? ''] ?? 'Where it stopped'],
          ...ran.map(({ node }) => node),
        ]}
        {...bind('from_node')}
      />
      <p>
        {from_node || USUAL_STARTS[error?.code ?? '']
          ? `That node and all after it run again, and are told what went wrong. Their results${workspace ? ' and their changes to the code' : ''} are undone.`
          : 'The step that failed runs again, with those that its failure cancelled. Finished work is kept.'}
      </p>
      {workspace && (
        <TextField
          label="Move to"
          name="ref"
          optional
          hint="A branch, tag or commit. The changes that are kept are carried onto it, and gates that approved them ask again."
          {...bind('ref')}
        />
      )}
      {limit && (
        <TextField
          label={`New ${limit}`}
          hint={`The run's limit is ${budget[limit]}.`}
          type="number"
          required
          step="any"
          min={budget[limit]}
          value={raised?.limit === limit ? raised.to : ''}
          onChange={(text) => setDraft({ ...draft, raised: { limit, to: text } })}
        />
      )}
    </ActionDialog>
  );
}
