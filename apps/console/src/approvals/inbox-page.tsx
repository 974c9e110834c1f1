import type { ApprovalRow } from '@synod/contracts';
import type { ReactNode } from 'react';
import { useMayCall } from '../api/caller.tsx';
import { useList } from '../api/queries.ts';
import { TeamFilter, teamColumn, useTeamFilter } from '../teams/choice.tsx';
import { shortId } from '../text/format.ts';
import { Page } from '../ui/page.tsx';
import { useSelection } from '../ui/selection.tsx';
import { Empty } from '../ui/states.tsx';
import { Status } from '../ui/status.tsx';
import { type Column, Table } from '../ui/table.tsx';
import { Tabs, useChoice } from '../ui/tabs.tsx';
import { When } from '../ui/time.tsx';
import { DecideMany } from './decide-many.tsx';
import { approversOf } from './verdict.tsx';

const TABS = ['pending', 'approved', 'rejected', 'all'] as const;

/** Without its harness's key, which has a column and would push the id out of this one. */
function runOf({ run_title, run_id }: ApprovalRow): string {
  return run_title || `Run ${shortId(run_id)}`;
}

const columns: Column<ApprovalRow>[] = [
  { heading: 'Request', width: '3fr', cell: ({ message }) => message },
  { heading: 'Run', width: '2fr', cell: runOf },
  teamColumn,
  { heading: 'Harness', width: '1.2fr', cell: ({ harness_key }) => harness_key },
  { heading: 'Project', width: '1fr', cell: ({ project }) => project },
  { heading: 'Status', width: '110px', cell: ({ status }) => <Status of={status} /> },
  { heading: 'For', width: '100px', minor: true, cell: approversOf },
  { heading: 'Asked', width: '90px', cell: ({ requested_at }) => <When at={requested_at} /> },
];
const hrefOf = ({ approval_id }: ApprovalRow): string => `/approvals/${approval_id}`;
const nameOf = (request: ApprovalRow): string =>
  [runOf(request), request.project, request.node].filter(Boolean).join(', ');

export function InboxPage(): ReactNode {
  const tab = useChoice('status', TABS);
  const list = useList(
    'listApprovals',
    { status: tab === 'all' ? undefined : tab, team: useTeamFilter(), limit: 50 },
    'approvals',
  );
  const selection = useSelection(hrefOf, nameOf);
  const decidesMany = useMayCall()('decideApprovals') && tab === 'pending';
  const empty = (
    <Empty title={tab === 'pending' ? 'Nothing is waiting for a decision.' : 'No approvals here.'}>
      A run asks when it reaches a gate, or when a policy holds back an agent's call.
    </Empty>
  );
  return (
    <Page title="Approvals" actions={<TeamFilter />}>
      <Tabs param="status" options={TABS} />
      {decidesMany && <DecideMany selection={selection} />}
      <Table
        label="Approvals"
        list={list}
        columns={columns}
        hrefOf={hrefOf}
        empty={empty}
        selection={decidesMany ? selection : undefined}
      />
    </Page>
  );
}
