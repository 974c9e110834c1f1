import {
  type DeliveryView,
  deleteSubscription,
  getSubscription,
  listSubscriptions,
  type NotificationType,
  type Output,
  putSubscription,
} from '@synod/contracts';
import type { Context } from '../client/context.ts';
import { printList } from '../client/listing.ts';
import { facts, section, status } from '../terminal/format.ts';
import { type Column, table, timeColumn } from '../terminal/table.ts';

interface PutOptions {
  connection: string;
  event: NotificationType[];
  filter?: string;
  team?: string;
  signingSecret?: string;
}

export async function put(
  context: Context,
  key: string,
  { connection, event, filter, team, signingSecret }: PutOptions,
): Promise<void> {
  const settings = { key, connection, events: event, filter, team, signing_secret: signingSecret };
  const saved = await context.call(putSubscription, settings);
  context.answer(saved, () => [`Saved the subscription ${key}.`]);
  context.warn(saved.warning);
}

export function list(context: Context, { team, limit }: { team?: string; limit: number }): Promise<void> {
  return printList<'subscriptions', Output<typeof listSubscriptions>['subscriptions'][number]>(context, {
    field: 'subscriptions',
    limit,
    page: (paging) => context.call(listSubscriptions, { team, ...paging }),
    columns: [
      { heading: 'KEY', cell: ({ key }) => key },
      { heading: 'CONNECTION', cell: ({ connection }) => connection },
      { heading: 'TEAM', cell: ({ team }) => team ?? '' },
      { heading: 'PENDING', cell: ({ pending }) => String(pending) },
      { heading: 'FAILED', cell: ({ failed }) => String(failed) },
      { heading: 'EVENTS', cell: ({ events }) => events.join(','), isProse: true },
    ],
    whenEmpty: 'There are no subscriptions. Make one with synod subscriptions put.',
  });
}

export async function get(
  context: Context,
  key: string,
  only: { status?: DeliveryView['status'] },
): Promise<void> {
  const subscription = await context.call(getSubscription, { key, status: only.status });
  const columns: Column<DeliveryView>[] = [
    timeColumn('WHEN', ({ at }) => at),
    { heading: 'STATUS', cell: (delivery) => status(delivery.status) },
    { heading: 'EVENT', cell: ({ type }) => type },
    { heading: 'ABOUT', cell: ({ about }) => about },
    { heading: 'TRIES', cell: ({ attempts }) => String(attempts) },
    { heading: 'WHY NOT', cell: ({ error }) => error?.message ?? '' },
  ];
  context.answer(subscription, () => [
    ...facts({
      Subscription: key,
      Connection: subscription.connection,
      Events: subscription.events.join(', '),
      Filter: subscription.filter,
      Team: subscription.team,
      'Signed with': subscription.signing_secret,
    }),
    ...section('Deliveries', table(context.out, columns, subscription.deliveries)),
  ]);
}

export async function remove(context: Context, key: string): Promise<void> {
  context.answer(await context.call(deleteSubscription, { key }), () => [`Deleted the subscription ${key}.`]);
}
