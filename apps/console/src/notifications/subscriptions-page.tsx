import type { ReactNode } from 'react';
import type { Answer } from '../api/operations.ts';
import { useList } from '../api/queries.ts';
import { Opener } from '../ui/dialog.tsx';
import { Page } from '../ui/page.tsx';
import { Empty } from '../ui/states.tsx';
import { Status } from '../ui/status.tsx';
import { type Column, Table } from '../ui/table.tsx';
import { SubscriptionDialog } from './subscription-dialog.tsx';

type Listed = Answer<'listSubscriptions'>['subscriptions'][number];

const columns: Column<Listed>[] = [
  { heading: 'Subscription', width: '2fr', cell: ({ key }) => key },
  { heading: 'Connection', width: '1fr', minor: true, cell: ({ connection }) => connection },
  { heading: 'Events', width: '4fr', minor: true, cell: ({ events }) => events.join(', ') },
  { heading: 'Team', width: '1fr', minor: true, cell: ({ team }) => team },
  {
    heading: 'Not delivered',
    width: '220px',
    cell: ({ pending, failed }) => (
      <>
        {pending > 0 && <Status of="pending" label={`${pending} pending`} />}{' '}
        {failed > 0 && <Status of="failed" label={`${failed} failed`} />}
      </>
    ),
  },
];
const hrefOf = ({ key }: Listed): string => `/notifications/${key}`;

export function SubscriptionsPage(): ReactNode {
  const list = useList('listSubscriptions', {}, 'subscriptions');
  const create = (
    <Opener label="New subscription" needs="putSubscription" kind="primary">
      {(close) => <SubscriptionDialog close={close} />}
    </Opener>
  );
  const empty = (
    <Empty title="No subscriptions yet.">
      A subscription tells Slack or another system of runs, gates, budgets and failed triggers.
    </Empty>
  );
  return (
    <Page title="Notifications" actions={create}>
      <Table label="Subscriptions" list={list} columns={columns} hrefOf={hrefOf} empty={empty} />
    </Page>
  );
}
