import type { ListedTeam, Team } from '@synod/contracts';
import type { ReactNode } from 'react';
import { useList } from '../api/queries.ts';
import { count, dollars } from '../text/format.ts';
import { useAddress } from '../ui/address.ts';
import { Opener } from '../ui/dialog.tsx';
import { Page } from '../ui/page.tsx';
import { Empty } from '../ui/states.tsx';
import { Status } from '../ui/status.tsx';
import { type Column, Table } from '../ui/table.tsx';
import { TeamDialog } from './team-dialog.tsx';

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
const hrefOf = ({ key }: Team): string => `/teams?open=${key}`;

export function TeamsPage(): ReactNode {
  const address = useAddress();
  const list = useList('listTeams', {}, 'teams');
  const opened = list.data?.find(({ key }) => key === address.param('open'));
  const create = (
    <Opener label="New team" needs="putTeam" kind="primary">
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
