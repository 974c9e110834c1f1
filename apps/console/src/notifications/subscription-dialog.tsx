import type { NotificationType, SubscriptionView } from '@synod/contracts';
import type { ReactNode } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { useAction } from '../api/actions.ts';
import { useKept } from '../api/kept.ts';
import { useRead } from '../api/queries.ts';
import { binder, Checkboxes, given, SelectField, TextField } from '../ui/controls.tsx';
import { ActionDialog } from '../ui/dialog.tsx';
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
  const bind = binder(form, setForm);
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
      {!subscription && <TextField label="Key" name="key" required {...bind('key')} />}
      {isTaken && !put.isPending && <Notice tone="waiting" title="A subscription has this key already." />}
      <SelectField
        label="Connection"
        name="connection"
        hint="An HTTP one gets webhooks, and a Slack one messages."
        required
        options={['', ...usable.map(({ key }) => key)]}
        {...bind('connection')}
      />
      <Checkboxes label="Events" options={Object.entries(EVENTS)} {...bind('events')} />
      <TextField
        label="Filter"
        name="filter"
        optional
        hint='Such as event.data.harness_key == "incident".'
        {...bind('filter')}
      />
      <TextField label="Team" name="team" optional hint="Only this team's events." {...bind('team')} />
      {isSigned && (
        <TextField
          label="Signing secret's name"
          name="signing_secret"
          optional
          hint="A file in the connector's secrets folder. Never type the value here."
          {...bind('signing_secret')}
        />
      )}
    </ActionDialog>
  );
}
