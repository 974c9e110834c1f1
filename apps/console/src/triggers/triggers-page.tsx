import type { TriggerView } from '@synod/contracts';
import type { ReactNode } from 'react';
import type { Answer } from '../api/operations.ts';
import { useList } from '../api/queries.ts';
import { Page } from '../ui/page.tsx';
import { Empty } from '../ui/states.tsx';
import { Status } from '../ui/status.tsx';
import { type Column, Table } from '../ui/table.tsx';
import { When } from '../ui/time.tsx';

type Listed = Answer<'listTriggers'>['triggers'][number];

export function sourceOf({ schedule, webhook }: TriggerView): string {
  return schedule ? `${schedule.cron} (${schedule.timezone})` : `Webhook (${webhook?.verify})`;
}

const columns: Column<Listed>[] = [
  { heading: 'Trigger', width: '2fr', cell: ({ key }) => key },
  { heading: 'Harness', width: '2fr', minor: true, cell: ({ harness_key }) => harness_key },
  { heading: 'Fires on', width: '3fr', minor: true, cell: sourceOf },
  {
    heading: 'Next',
    width: '130px',
    cell: ({ enabled, next_at }) => (enabled ? next_at && <When at={next_at} /> : <Status of="disabled" />),
  },
  {
    heading: 'Last firing',
    width: '110px',
    cell: ({ last_firing: last }) => last && <Status of={last.outcome} />,
  },
  {
    heading: 'Fired',
    width: '90px',
    minor: true,
    cell: ({ last_firing: last }) => last && <When at={last.at} />,
  },
];
const hrefOf = ({ key }: Listed): string => `/triggers/${key}`;

export function TriggersPage(): ReactNode {
  const list = useList('listTriggers', {}, 'triggers');
  const empty = (
    <Empty title="No triggers yet.">
      A trigger starts runs on a schedule or for a webhook. Write one in a file, and give that to{' '}
      <code>synod triggers apply</code>.
    </Empty>
  );
  return (
    <Page title="Triggers">
      <Table label="Triggers" list={list} columns={columns} hrefOf={hrefOf} empty={empty} />
    </Page>
  );
}
