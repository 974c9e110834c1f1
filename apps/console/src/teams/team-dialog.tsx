import type { Team, TeamBudget } from '@synod/contracts';
import { type ReactElement, type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import { useAction } from '../api/actions.ts';
import { ActionDialog } from '../ui/dialog.tsx';
import { Field, Select } from '../ui/form.tsx';

/** It sends only what was edited, so another's change to the rest stays. */
export function TeamDialog({ team, close }: { team?: Team; close(): void }): ReactNode {
  const stored = {
    key: team?.key ?? '',
    name: team?.name ?? '',
    amount: String(team?.budget?.max_cost_usd ?? ''),
    period: team?.budget?.period ?? 'month',
    max_leases: String(team?.max_leases ?? ''),
  };
  const [edits, setEdits] = useState<Partial<typeof stored>>({});
  const { key, name, amount, period, max_leases } = { ...stored, ...edits };
  const put = useAction('putTeam', 'save the team', close);
  const submit = (): unknown =>
    put.isOffered &&
    put.send({
      key,
      ...('name' in edits && { name: name.trim() || null }),
      ...(('amount' in edits || 'period' in edits) && {
        budget: amount ? { max_cost_usd: Number(amount), period } : null,
      }),
      ...('max_leases' in edits && { max_leases: max_leases ? Number(max_leases) : null }),
    });
  const inputFor = (field: keyof typeof stored, more: object = {}): ReactElement<object> => (
    <input
      {...more}
      readOnly={!put.isOffered}
      value={edits[field] ?? stored[field]}
      onChange={({ target }) => setEdits({ ...edits, [field]: target.value })}
    />
  );
  return (
    <ActionDialog
      title={team ? `Team ${key}` : 'New team'}
      verb="Save"
      action={put}
      beside={team && <Link href={`/runs?team=${key}`}>Its runs</Link>}
      onClose={close}
      onSubmit={submit}
    >
      {!team && (
        <Field label="Key" name="key" hint="Permanent, and in lower case, as in the role operator@payments.">
          {inputFor('key', { required: true, maxLength: 63 })}
        </Field>
      )}
      <Field label="Name" name="name" optional>
        {inputFor('name', { maxLength: 256 })}
      </Field>
      <Field
        label="Budget in US dollars"
        name="budget.max_cost_usd"
        optional
        hint="Once it is spent, the team's work waits."
      >
        {inputFor('amount', { type: 'number', min: 0, step: 'any' })}
      </Field>
      <Field label="Period">
        <Select
          value={period}
          disabled={!put.isOffered || !amount}
          options={[
            ['day', 'Each day, in UTC'],
            ['month', 'Each month, in UTC'],
          ]}
          onChange={(chosen) => setEdits({ ...edits, period: chosen as TeamBudget['period'] })}
        />
      </Field>
      <Field label="Most agents at once" name="max_leases" optional>
        {inputFor('max_leases', { type: 'number', min: 0 })}
      </Field>
    </ActionDialog>
  );
}
