import type { ConnectionView } from '@synod/contracts';
import type { ReactNode } from 'react';
import { useList } from '../api/queries.ts';
import { Opener } from '../ui/dialog.tsx';
import { Page } from '../ui/page.tsx';
import { Empty } from '../ui/states.tsx';
import { type Column, Table } from '../ui/table.tsx';
import { When } from '../ui/time.tsx';
import { ConnectionDialog, TYPES } from './connection-dialog.tsx';

const columns: Column<ConnectionView>[] = [
  { heading: 'Connection', width: '2fr', cell: ({ key }) => key },
  { heading: 'Type', width: '90px', cell: ({ type }) => TYPES[type] },
  { heading: 'Address', width: '4fr', minor: true, cell: ({ url }) => url },
  { heading: 'Team', width: '1fr', minor: true, cell: ({ team }) => team },
  { heading: 'Changed', width: '90px', cell: ({ updated_at }) => <When at={updated_at} /> },
];
const hrefOf = ({ key }: ConnectionView): string => `/connections/${key}`;

export function ConnectionsPage(): ReactNode {
  const list = useList('listConnections', {}, 'connections');
  const create = (
    <Opener label="New connection" needs="putConnection" kind="primary">
      {(close) => <ConnectionDialog close={close} />}
    </Opener>
  );
  const empty = (
    <Empty title="No connections yet.">
      A connection lets harnesses call another system, without holding its address or its secret.
    </Empty>
  );
  return (
    <Page title="Connections" actions={create}>
      <Table label="Connections" list={list} columns={columns} hrefOf={hrefOf} empty={empty} />
    </Page>
  );
}
