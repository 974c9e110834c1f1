import type { Team } from '@synod/contracts';
import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import { useAction } from '../api/actions.ts';
import { type Bound, SelectField, TextField } from '../ui/controls.tsx';
import { ActionDialog } from '../ui/dialog.tsx';
import { Notice } from '../ui/states.tsx';
import { useTeamKeys } from './choice.tsx';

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
  // A put would change the team that has the key.
  const isTaken = useTeamKeys().includes(key) && !team;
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
  const bind = (field: keyof typeof stored): Bound<string> & { readOnly: boolean } => ({
    readOnly: !put.isOffered,
    value: edits[field] ?? stored[field],
    onChange: (text) => setEdits({ ...edits, [field]: text }),
  });
  return (
    <ActionDialog
      title={team ? `Team ${key}` : 'New team'}
      verb="Save"
      action={put}
      disabled={isTaken}
      beside={team && <Link href={`/runs?team=${key}`}>Its runs</Link>}
      onClose={close}
      onSubmit={submit}
    >
      {!team && (
        <TextField
          label="Key"
          name="key"
          hint="Permanent, and in lower case, as in the role operator@payments."
          required
          maxLength={63}
          {...bind('key')}
        />
      )}
      {isTaken && !put.isPending && <Notice tone="waiting" title="A team has this key already." />}
      <TextField label="Name" name="name" optional maxLength={256} {...bind('name')} />
      <TextField
        label="Budget in US dollars"
        name="budget.max_cost_usd"
        optional
        hint="Once it is spent, the team's work waits."
        type="number"
        min={0}
        step="any"
        {...bind('amount')}
      />
      <SelectField
        label="Period"
        value={period}
        disabled={!put.isOffered || !amount}
        options={[
          ['day', 'Each day, in UTC'],
          ['month', 'Each month, in UTC'],
        ]}
        onChange={(chosen) => setEdits({ ...edits, period: chosen })}
      />
      <TextField
        label="Most agents at once"
        name="max_leases"
        optional
        type="number"
        min={0}
        {...bind('max_leases')}
      />
    </ActionDialog>
  );
}
