import type { ConnectionType, ConnectionView } from '@synod/contracts';
import type { ReactNode } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { useAction } from '../api/actions.ts';
import { useKept } from '../api/kept.ts';
import { useRead } from '../api/queries.ts';
import { binder, given, SelectField, TextField } from '../ui/controls.tsx';
import { ActionDialog } from '../ui/dialog.tsx';
import { Notice } from '../ui/states.tsx';

export const TYPES: Record<ConnectionType, string> = {
  http: 'HTTP',
  slack: 'Slack',
  github: 'GitHub',
  gitlab: 'GitLab',
  gitea: 'Gitea',
};

/** Without a connection, it makes one. */
export function ConnectionDialog({
  connection,
  close,
}: {
  connection?: ConnectionView;
  close(): void;
}): ReactNode {
  const [form, setForm, forget] = useKept(`connection ${connection?.key} ${connection?.updated_at}`, {
    key: connection?.key ?? '',
    type: connection?.type ?? ('http' as ConnectionType),
    url: connection?.url ?? '',
    secret: connection?.secret ?? '',
    auth_header: connection?.auth_header ?? '',
    team: connection?.team ?? '',
    harnesses: connection?.harnesses.join(', ') ?? '',
    max_calls_per_min: String(connection?.max_calls_per_min ?? ''),
    app_id: connection?.app_id ?? '',
    poll_sec: String(connection?.poll_sec ?? ''),
  });
  const put = useAction('putConnection', 'save the connection', ({ key }) => {
    forget();
    close();
    if (!connection) navigate(`/connections/${key}`);
  });
  const known = useRead('listConnections', { limit: 1000 }).data?.connections;
  const isTaken = !connection && known?.some(({ key }) => key === form.key.trim());
  const isSlack = form.type === 'slack';
  const isForge = !isSlack && form.type !== 'http';
  const bind = binder(form, setForm);
  const save = (): unknown =>
    put.send({
      key: form.key.trim(),
      type: form.type,
      url: isSlack ? undefined : given(form.url),
      secret: given(form.secret),
      auth_header: isSlack ? undefined : given(form.auth_header),
      team: given(form.team),
      harnesses: form.harnesses.split(/[,\s]+/).filter(Boolean),
      max_calls_per_min: form.max_calls_per_min ? Number(form.max_calls_per_min) : undefined,
      app_id: form.type === 'github' ? given(form.app_id) : undefined,
      poll_sec: isForge && form.poll_sec ? Number(form.poll_sec) : undefined,
    });
  return (
    <ActionDialog
      title={connection ? 'Edit connection' : 'New connection'}
      verb="Save"
      action={put}
      disabled={isTaken}
      onClose={close}
      onSubmit={save}
    >
      {!connection && (
        <TextField
          label="Key"
          name="key"
          hint="Harnesses refer to it by this name."
          required
          {...bind('key')}
        />
      )}
      {isTaken && !put.isPending && <Notice tone="waiting" title="A connection has this key already." />}
      <SelectField label="Type" name="type" options={Object.entries(TYPES)} {...bind('type')} />
      {!isSlack && (
        <TextField
          label="Address"
          name="url"
          hint={isForge ? 'The one that people browse.' : 'Every call stays under it.'}
          required
          type="url"
          {...bind('url')}
        />
      )}
      <TextField
        label="Secret's name"
        name="secret"
        optional={!isSlack}
        hint={`The file in the connector's secrets folder that holds ${isSlack ? "the webhook's address" : 'the token'}. Never type the value here.`}
        required={isSlack}
        {...bind('secret')}
      />
      {!isSlack && (
        <TextField
          label="Header"
          name="auth_header"
          optional
          hint="It carries the secret, in place of a bearer token."
          {...bind('auth_header')}
        />
      )}
      {form.type === 'github' && (
        <TextField
          label="App's id"
          name="app_id"
          optional
          hint="For a GitHub App. The secret is then its private key."
          {...bind('app_id')}
        />
      )}
      {isForge && (
        <TextField
          label="Seconds between polls"
          name="poll_sec"
          optional
          hint="For a watched pull request. By default 30."
          type="number"
          min={1}
          {...bind('poll_sec')}
        />
      )}
      <TextField
        label="Team"
        name="team"
        optional
        hint="It then serves only this team's runs."
        {...bind('team')}
      />
      <TextField
        label="Harnesses"
        name="harnesses"
        optional
        hint="Keys, or * for any. These may use it even if no approver published them."
        {...bind('harnesses')}
      />
      <TextField
        label="Calls a minute"
        name="max_calls_per_min"
        optional
        hint="Further calls wait."
        type="number"
        min={1}
        {...bind('max_calls_per_min')}
      />
    </ActionDialog>
  );
}
