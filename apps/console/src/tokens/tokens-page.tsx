import { describeBinding, type TokenSummary } from '@synod/contracts';
import type { ReactNode } from 'react';
import { useAction } from '../api/actions.ts';
import { useList } from '../api/queries.ts';
import { words } from '../text/format.ts';
import { useAddress } from '../ui/address.ts';
import { Confirm, Dialog, Opener } from '../ui/dialog.tsx';
import { Facts, Page } from '../ui/page.tsx';
import { Empty } from '../ui/states.tsx';
import { Status } from '../ui/status.tsx';
import { type Column, Table } from '../ui/table.tsx';
import { Id } from '../ui/text.tsx';
import { When } from '../ui/time.tsx';
import { NewTokenDialog } from './new-token.tsx';

function standingOf({ revoked_at, expires_at, suspended }: TokenSummary): ReactNode {
  const isExpired = expires_at !== null && Date.parse(expires_at) <= Date.now();
  if (revoked_at || isExpired)
    return <Status of="cancelled" label={words(revoked_at ? 'revoked' : 'expired')} />;
  return suspended ? <Status of="pending" label="Suspended" /> : <Status of="done" label="Active" />;
}

function rolesOf({ roles, work }: TokenSummary): string {
  return work ? `${roles.join(', ')}, bound to ${describeBinding(work)}` : roles.join(', ');
}

const columns: Column<TokenSummary>[] = [
  { heading: 'Token', width: '2fr', cell: ({ name }) => name },
  { heading: 'Status', width: '120px', cell: standingOf },
  { heading: 'Roles', width: '3fr', cell: rolesOf },
  { heading: 'Groups', width: '1fr', minor: true, cell: ({ groups }) => groups.join(', ') },
  { heading: 'Created', width: '90px', minor: true, cell: ({ created_at }) => <When at={created_at} /> },
];
const hrefOf = ({ token_id }: TokenSummary): string => `/tokens?open=${token_id}`;

export function TokensPage(): ReactNode {
  const address = useAddress();
  const list = useList('listTokens', {}, 'tokens');
  const opened = list.data?.find(({ token_id }) => token_id === address.param('open'));
  const create = (
    <Opener label="New token" needs="createToken" kind="primary">
      {(close) => <NewTokenDialog close={close} />}
    </Opener>
  );
  const empty = <Empty title="No tokens yet.">An API token lets a program or an agent call Synod.</Empty>;
  return (
    <Page title="Tokens" actions={create}>
      <Table label="Tokens" list={list} columns={columns} hrefOf={hrefOf} empty={empty} />
      {opened && <TokenDialog token={opened} close={() => address.change({ open: undefined })} />}
    </Page>
  );
}

function TokenDialog({ token, close }: { token: TokenSummary; close(): void }): ReactNode {
  const { token_id, name, roles, groups, work = {}, created_at, expires_at, revoked_at } = token;
  const revoke = useAction('revokeToken', `revoke the token of ${name}`, close);
  return (
    <Dialog title={name} onClose={close}>
      <div className="stack">
        <Facts
          of={{
            Id: <Id label="the token's id">{token_id}</Id>,
            Status: standingOf(token),
            Roles: roles.join(', '),
            Groups: groups.join(', '),
            'Bound to': describeBinding(work),
            Created: <When at={created_at} />,
            Expires: expires_at ? <When at={expires_at} /> : 'Never',
            Revoked: revoked_at && <When at={revoked_at} />,
          }}
        />
        {!revoked_at && (
          <div className="row end">
            <Confirm
              label="Revoke"
              title={`Revoke the token of ${name}?`}
              verb="Revoke token"
              action={revoke}
              onConfirm={() => revoke.send({ token_id })}
            >
              <p>Whatever uses it is refused within seconds. This cannot be undone.</p>
            </Confirm>
          </div>
        )}
      </div>
    </Dialog>
  );
}
