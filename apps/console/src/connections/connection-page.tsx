import type { ConnectionView } from '@synod/contracts';
import { type ReactNode, useState } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { useAction } from '../api/actions.ts';
import type { Answer } from '../api/operations.ts';
import { useRead } from '../api/queries.ts';
import { ActionButton, Refused } from '../ui/action.tsx';
import { Confirm, Opener } from '../ui/dialog.tsx';
import { LoadedPage, NotFound } from '../ui/loaded-page.tsx';
import { Card, Facts, Page } from '../ui/page.tsx';
import { Notice } from '../ui/states.tsx';
import { When } from '../ui/time.tsx';
import { ConnectionDialog, TYPES } from './connection-dialog.tsx';

/** As many as an organisation may have. */
const ALL = { limit: 1000 };

export function ConnectionPage({ id }: { id: string }): ReactNode {
  return (
    <LoadedPage from={useRead('listConnections', ALL, { live: true })}>
      {({ connections }) => {
        const connection = connections.find(({ key }) => key === id);
        if (!connection) return <NotFound message={`There is no connection "${id}".`} />;
        return <Connection key={`${id} ${connection.updated_at}`} connection={connection} />;
      }}
    </LoadedPage>
  );
}

function Connection({ connection }: { connection: ConnectionView }): ReactNode {
  const { key, type, url, secret, auth_header, team, harnesses, max_calls_per_min } = connection;
  const [result, setResult] = useState<Answer<'testConnection'>>();
  const test = useAction('testConnection', 'test the connection', setResult);
  const remove = useAction('deleteConnection', 'delete the connection', () => navigate('/connections'));
  const actions = (
    <>
      <ActionButton action={test} onClick={() => test.send({ key })}>
        {type === 'slack' ? 'Post a test message' : 'Test'}
      </ActionButton>
      <Opener label="Edit" needs="putConnection">
        {(close) => <ConnectionDialog connection={connection} close={close} />}
      </Opener>
      <Confirm
        label="Delete"
        title="Delete this connection?"
        verb="Delete connection"
        action={remove}
        onConfirm={() => remove.send({ key })}
      >
        <p>Steps and notifications that name it fail from then on. Its secret stays in its file.</p>
      </Confirm>
    </>
  );
  return (
    <Page title={key} trail={[['Connections', '/connections']]} actions={actions}>
      <Refused action={test} />
      {result?.ok && <Notice tone="good" title={`It answered with the status ${result.status}.`} />}
      {result?.error && (
        <Notice tone="bad" title={result.error.message}>
          {result.error.hint}
        </Notice>
      )}
      <Card title="Settings">
        <Facts
          of={{
            Type: TYPES[type],
            Address: url,
            "Secret's name": secret,
            'Sent as': secret && type !== 'slack' && (auth_header ?? 'A bearer token'),
            Team: team ?? 'Every team',
            Serves: ['Versions that an approver published', ...harnesses].join(', '),
            'Calls a minute': max_calls_per_min,
            "App's id": connection.app_id,
            'Seconds between polls': connection.poll_sec,
            Changed: <When at={connection.updated_at} />,
            'Changed by': connection.updated_by,
          }}
        />
      </Card>
    </Page>
  );
}
