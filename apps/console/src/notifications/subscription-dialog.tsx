import type { NotificationType, SubscriptionView } from '@synod/contracts';
import type { ChangeEvent, ReactNode } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { useAction } from '../api/actions.ts';
import { useKept } from '../api/kept.ts';
import { useRead } from '../api/queries.ts';
import { ActionDialog } from '../ui/dialog.tsx';
import { Field, Select } from '../ui/form.tsx';
import { Notice } from '../ui/states.tsx';

const ALL = { limit: 1000 };
const EVENTS: Record<NotificationType, string> = {
  'run.started': 'Run started',
  'run.completed': 'Run completed',
  'run.failed': 'Run failed',
  'run.cancelled': 'Run cancelled',
  'approval.requested': 'Approval requested',
  'approval.escalated': 'Approval escalated',
  'approval.decided': 'Approval decided',
  'team.budget_warning': 'Budget warning',
  'trigger.failed': 'Trigger failed',
};
const TYPES = Object.keys(EVENTS) as NotificationType[];

/** Without a subscription, it makes one. */
export function SubscriptionDialog({
  subscription,
  close,
}: {
  subscription?: SubscriptionView;
  close(): void;
}): ReactNode {
  const [form, setForm, forget] = useKept(`subscription ${subscription?.key} ${subscription?.updated_at}`, {
    key: subscription?.key ?? '',
    connection: subscription?.connection ?? '',
    events: subscription?.events ?? (['approval.requested'] as NotificationType[]),
    filter: subscription?.filter ?? '',
    team: subscription?.team ?? '',
    signing_secret: subscription?.signing_secret ?? '',
  });
  const put = useAction('putSubscription', 'save the subscription', ({ key }) => {
    forget();
    close();
    if (!subscription) navigate(`/notifications/${key}`);
  });
  const known = useRead('listSubscriptions', ALL).data?.subscriptions;
  const isTaken = !subscription && known?.some(({ key }) => key === form.key.trim());
  const connections = useRead('listConnections', ALL).data?.connections ?? [];
  const usable = connections.filter(({ type }) => type === 'http' || type === 'slack');
  const isSigned = usable.find(({ key }) => key === form.connection)?.type !== 'slack';
  const given = (text: string): string | undefined => text.trim() || undefined;
  const control = (name: 'key' | 'filter' | 'team' | 'signing_secret'): object => ({
    value: form[name],
    autoComplete: 'off',
    onChange: ({ target }: ChangeEvent<HTMLInputElement>) => setForm({ ...form, [name]: target.value }),
  });
  const tick = (type: NotificationType, isTicked: boolean): void =>
    setForm({
      ...form,
      events: TYPES.filter((one) => (one === type ? isTicked : form.events.includes(one))),
    });
  const save = (): unknown =>
    put.send({
      key: form.key.trim(),
      connection: form.connection,
      events: form.events,
      filter: given(form.filter),
      team: given(form.team),
      signing_secret: isSigned ? given(form.signing_secret) : undefined,
    });
  return (
    <ActionDialog
      title={subscription ? 'Edit subscription' : 'New subscription'}
      verb="Save"
      action={put}
      disabled={isTaken || form.events.length === 0}
      onClose={close}
      onSubmit={save}
    >
      {!subscription && (
        <Field label="Key" name="key">
          <input required {...control('key')} />
        </Field>
      )}
      {isTaken && !put.isPending && <Notice tone="waiting" title="A subscription has this key already." />}
      <Field label="Connection" name="connection" hint="An HTTP one gets webhooks, and a Slack one messages.">
        <Select
          required
          value={form.connection}
          options={[['', ''], ...usable.map(({ key }): [string, string] => [key, key])]}
          onChange={(connection) => setForm({ ...form, connection })}
        />
      </Field>
      <fieldset>
        <legend>Events</legend>
        <div className="row wrap">
          {TYPES.map((type) => (
            <label key={type} className="row snug">
              <input
                type="checkbox"
                checked={form.events.includes(type)}
                onChange={({ target }) => tick(type, target.checked)}
              />
              {EVENTS[type]}
            </label>
          ))}
        </div>
      </fieldset>
      <Field label="Filter" name="filter" optional hint='Such as event.data.harness_key == "incident".'>
        <input {...control('filter')} />
      </Field>
      <Field label="Team" name="team" optional hint="Only this team's events.">
        <input {...control('team')} />
      </Field>
      {isSigned && (
        <Field
          label="Signing secret's name"
          name="signing_secret"
          optional
          hint="A file in the connector's secrets folder. Never type the value here."
        >
          <input {...control('signing_secret')} />
        </Field>
      )}
    </ActionDialog>
  );
}
