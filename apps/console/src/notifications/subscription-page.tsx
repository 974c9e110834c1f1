import type { DeliveryView, SubscriptionView } from '@synod/contracts';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { navigate } from 'wouter/use-browser-location';
import { useAction } from '../api/actions.ts';
import { useRead } from '../api/queries.ts';
import { useAddress } from '../ui/address.ts';
import { Confirm, Opener } from '../ui/dialog.tsx';
import { LoadedPage } from '../ui/loaded-page.tsx';
import { Card, Facts, Page, Section } from '../ui/page.tsx';
import { Empty } from '../ui/states.tsx';
import { Status } from '../ui/status.tsx';
import { Filter } from '../ui/tabs.tsx';
import { Text } from '../ui/text.tsx';
import { When } from '../ui/time.tsx';
import { SubscriptionDialog } from './subscription-dialog.tsx';

const STATUSES = ['pending', 'delivered', 'failed'] as const;
/** By the first word of an event's type. */
const PAGES: Record<string, (about: string) => string> = {
  run: (id) => `/runs/${id}`,
  approval: (id) => `/approvals/${id}`,
  team: () => '/teams',
  trigger: (key) => `/triggers/${key}`,
};

export function SubscriptionPage({ id }: { id: string }): ReactNode {
  const chosen = useAddress().param('status');
  const status = STATUSES.find((each) => each === chosen);
  const read = useRead('getSubscription', { key: id, status }, { live: true, keepPrevious: true });
  return (
    <LoadedPage from={read}>
      {({ deliveries, ...subscription }) => (
        <Page
          title={subscription.key}
          trail={[['Notifications', '/notifications']]}
          actions={<Actions subscription={subscription} />}
        >
          <div className="split">
            <Card title="Deliveries" aside={<Filter param="status" options={STATUSES} />}>
              {deliveries.length === 0 && <Empty title="None in the last week." />}
              {deliveries.map((delivery) => (
                <Delivery key={delivery.id} {...delivery} />
              ))}
            </Card>
            <Settings {...subscription} />
          </div>
        </Page>
      )}
    </LoadedPage>
  );
}

function Actions({ subscription }: { subscription: SubscriptionView }): ReactNode {
  const remove = useAction('deleteSubscription', 'delete the subscription', () => navigate('/notifications'));
  return (
    <>
      <Opener label="Edit" needs="putSubscription">
        {(close) => <SubscriptionDialog subscription={subscription} close={close} />}
      </Opener>
      <Confirm
        label="Delete"
        title="Delete this subscription?"
        verb="Delete subscription"
        action={remove}
        onConfirm={() => remove.send({ key: subscription.key })}
      >
        <p>What it has not delivered yet is dropped.</p>
      </Confirm>
    </>
  );
}

function Delivery({
  id,
  type,
  about,
  at,
  status,
  attempts,
  next_attempt_at,
  error,
}: DeliveryView): ReactNode {
  const [kind = ''] = type.split('.');
  return (
    <div className="stack tight">
      <div className="row wrap">
        <Status of={status} />
        <Link href={PAGES[kind]?.(about) ?? '/'} title={about}>
          {type}
        </Link>
        <span className="muted small grow">
          {id}
          {attempts > 1 && `, tried ${attempts} times`}
          {next_attempt_at && attempts > 0 && (
            <>
              , next try <When at={next_attempt_at} />
            </>
          )}
        </span>
        <span className="muted small">
          <When at={at} />
        </span>
      </div>
      {error && <Text>{error.message}</Text>}
    </div>
  );
}

function Settings({
  connection,
  events,
  filter,
  team,
  signing_secret,
  updated_at,
  updated_by,
}: SubscriptionView): ReactNode {
  return (
    <Card title="Settings">
      <Facts
        of={{
          Connection: <Link href={`/connections/${connection}`}>{connection}</Link>,
          Events: events.join(', '),
          Team: team ?? 'Every team',
          'Signed with': signing_secret,
          Changed: <When at={updated_at} />,
          'Changed by': updated_by,
        }}
      />
      {filter && (
        <Section title="Filter">
          <Text code>{filter}</Text>
        </Section>
      )}
    </Card>
  );
}
