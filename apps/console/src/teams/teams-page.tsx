import type { ListedTeam, Team, TeamBudget } from '@synod/contracts';
import { type ReactElement, type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import { useAction } from '../api/actions.ts';
import type { Answer } from '../api/operations.ts';
import { useList } from '../api/queries.ts';
import { count, dollars } from '../text/format.ts';
import { useAddress } from '../ui/address.ts';
import { ActionDialog, Opener } from '../ui/dialog.tsx';
import { Field, Select } from '../ui/form.tsx';
import { Page } from '../ui/page.tsx';
import { Empty } from '../ui/states.tsx';
import { Status } from '../ui/status.tsx';
import { type Column, Table } from '../ui/table.tsx';

function spentOf({ budget, spent_usd }: ListedTeam): ReactNode {
  if (!budget || spent_usd === undefined) return null;
  const spent = dollars(spent_usd);
  return spent_usd < budget.max_cost_usd ? spent : <Status of="pending" label={`${spent}, work waits`} />;
}

const columns: Column<ListedTeam>[] = [
  { heading: 'Team', width: '1fr', cell: ({ key }) => key },
  { heading: 'Name', width: '2fr', minor: true, cell: ({ name }) => name },
  {
    heading: 'Budget',
    width: '1fr',
    cell: ({ budget }) => (budget ? `${dollars(budget.max_cost_usd)} a ${budget.period}` : 'None'),
  },
  { heading: 'Spent', width: '1.5fr', cell: spentOf },
  {
    heading: 'Agents at once',
    width: '120px',
    cell: ({ max_leases }) => (max_leases === null ? 'Any number' : count(max_leases)),
  },
];
const teamsOf = (page: Answer<'listTeams'>): ListedTeam[] => page.teams;
const hrefOf = ({ key }: Team): string => `/teams?open=${key}`;

export function TeamsPage(): ReactNode {
  const address = useAddress();
  const list = useList('listTeams', {}, teamsOf);
  const opened = list.data?.find(({ key }) => key === address.param('open'));
  const create = (
    <Opener label="New team" needs="putTeam" className="button primary">
      {(close) => <TeamDialog close={close} />}
    </Opener>
  );
  const empty = (
    <Empty title="No teams yet.">
      A team sees and steers only its own work. A role such as <code>operator@payments</code> makes a member.
    </Empty>
  );
  return (
    <Page title="Teams" actions={create}>
      <Table label="Teams" list={list} columns={columns} hrefOf={hrefOf} empty={empty} />
      {opened && (
        <TeamDialog key={opened.key} team={opened} close={() => address.change({ open: undefined })} />
      )}
    </Page>
  );
}

/** It sends only what was edited, so another's change to the rest stays. */
function TeamDialog({ team, close }: { team?: Team; close(): void }): ReactNode {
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
