import type { ConnectionType, ConnectionView } from '@synod/contracts';
import type { ChangeEvent, ReactNode } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { useAction } from '../api/actions.ts';
import { useKept } from '../api/kept.ts';
import { useRead } from '../api/queries.ts';
import { ActionDialog } from '../ui/dialog.tsx';
import { Field, Select } from '../ui/form.tsx';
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
  const given = (text: string): string | undefined => text.trim() || undefined;
  const control = (name: keyof typeof form): object => ({
    value: form[name],
    autoComplete: 'off',
    onChange: ({ target }: ChangeEvent<HTMLInputElement>) => setForm({ ...form, [name]: target.value }),
  });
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
        <Field label="Key" name="key" hint="Harnesses refer to it by this name.">
          <input required {...control('key')} />
        </Field>
      )}
      {isTaken && !put.isPending && <Notice tone="waiting" title="A connection has this key already." />}
      <Field label="Type" name="type">
        <Select
          value={form.type}
          options={Object.entries(TYPES)}
          onChange={(type) => setForm({ ...form, type: type as ConnectionType })}
        />
      </Field>
      {!isSlack && (
        <Field
          label="Address"
          name="url"
          hint={isForge ? 'The one that people browse.' : 'Every call stays under it.'}
        >
          <input required type="url" {...control('url')} />
        </Field>
      )}
      <Field
        label="Secret's name"
        name="secret"
        optional={!isSlack}
        hint={`The file in the connector's secrets folder that holds ${isSlack ? "the webhook's address" : 'the token'}. Never type the value here.`}
      >
        <input required={isSlack} {...control('secret')} />
      </Field>
      {!isSlack && (
        <Field
          label="Header"
          name="auth_header"
          optional
          hint="It carries the secret, in place of a bearer token."
        >
          <input {...control('auth_header')} />
        </Field>
      )}
      {form.type === 'github' && (
        <Field
          label="App's id"
          name="app_id"
          optional
          hint="For a GitHub App. The secret is then its private key."
        >
          <input {...control('app_id')} />
        </Field>
      )}
      {isForge && (
        <Field
          label="Seconds between polls"
          name="poll_sec"
          optional
          hint="For a watched pull request. By default 30."
        >
          <input type="number" min={1} {...control('poll_sec')} />
        </Field>
      )}
      <Field label="Team" name="team" optional hint="It then serves only this team's runs.">
        <input {...control('team')} />
      </Field>
      <Field
        label="Harnesses"
        name="harnesses"
        optional
        hint="Keys, or * for any. These may use it even if no approver published them."
      >
        <input {...control('harnesses')} />
      </Field>
      <Field label="Calls a minute" name="max_calls_per_min" optional hint="Further calls wait.">
        <input type="number" min={1} {...control('max_calls_per_min')} />
      </Field>
    </ActionDialog>
  );
}
