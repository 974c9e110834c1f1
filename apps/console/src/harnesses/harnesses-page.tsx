import type { HarnessSummary } from '@synod/contracts';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { May } from '../api/caller.tsx';
import { useList } from '../api/queries.ts';
import { TeamFilter, teamColumn, useTeamFilter } from '../teams/choice.tsx';
import { Page } from '../ui/page.tsx';
import { Empty } from '../ui/states.tsx';
import { Status } from '../ui/status.tsx';
import { type Column, Table } from '../ui/table.tsx';
import { Tabs, useChoice } from '../ui/tabs.tsx';
import { When } from '../ui/time.tsx';

const TABS = ['in_use', 'all'] as const;

function standingOf({ archived, published_version }: HarnessSummary): ReactNode {
  if (archived) return <Status of="archived" />;
  return published_version ? (
    <Status of="published" label={`v${published_version} live`} />
  ) : (
    <Status of="draft" label="Not live" />
  );
}

const columns: Column<HarnessSummary>[] = [
  { heading: 'Harness', width: '3fr', cell: ({ name }) => name },
  { heading: 'Key', width: '2fr', cell: ({ key }) => key },
  teamColumn,
  { heading: 'Status', width: '130px', cell: standingOf },
  { heading: 'Description', width: '4fr', minor: true, cell: ({ description }) => description },
  { heading: 'Changed', width: '90px', cell: ({ updated_at }) => <When at={updated_at} /> },
];
const hrefOf = ({ key }: HarnessSummary): string => `/harnesses/${key}`;

export function HarnessesPage(): ReactNode {
  const list = useList(
    'listHarnesses',
    { include_archived: useChoice('show', TABS) === 'all', team: useTeamFilter() },
    'harnesses',
  );
  const create = (
    <May as="builder">
      <Link href="/builder" className="button primary">
        New harness
      </Link>
    </May>
  );
  const empty = (
    <Empty title="No harnesses yet.">
      A harness is a versioned workflow of roles, steps, votes and gates.
    </Empty>
  );
  return (
    <Page
      title="Harnesses"
      actions={
        <>
          <TeamFilter />
          {create}
        </>
      }
    >
      <Tabs param="show" options={TABS} />
      <Table label="Harnesses" list={list} columns={columns} hrefOf={hrefOf} empty={empty} />
    </Page>
  );
}
