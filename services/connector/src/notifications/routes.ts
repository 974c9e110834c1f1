import {
  type Call,
  deleteSubscription,
  getSubscription,
  type Input,
  listSubscriptions,
  type Output,
  pageOf,
  putSubscription,
  Refusal,
  randomHex,
  reaches,
  reachOf,
  teamFor,
  warningFrom,
} from '@synod/contracts';
import { authorOf, handle, type Route } from '@synod/eventing';
import { ExpressionError } from '@synod/harness';
import type { LaneParts } from './lane.ts';
import { compileFilter, decidePut, findSubscription } from './subscriptions.ts';

export function subscriptionRoutes(parts: LaneParts): Route[] {
  const { subscriptions, outbox } = parts;
  return [
    handle(putSubscription, (input, call) => put(parts, input, call)),

    handle(listSubscriptions, async ({ team, cursor = '', limit }, call) => {
      const reach = reachOf(call);
      const { org } = reach;
      const [all, pending, failed] = await Promise.all([
        subscriptions.all(org),
        outbox.count(org, 'pending'),
        outbox.count(org, 'failed'),
      ]);
      const later = all
        .filter(
          ({ view }) => view.key > cursor && reaches(reach, view.team) && (team ?? view.team) === view.team,
        )
        .map(({ id, view }) => ({ ...view, pending: pending.get(id) ?? 0, failed: failed.get(id) ?? 0 }))
        .sort((a, b) => (a.key < b.key ? -1 : 1));
      const { entries, next_cursor } = pageOf(later, limit, ({ key }) => key);
      return { subscriptions: entries, next_cursor };
    }),

    handle(getSubscription, async ({ key, status }, call) => {
      const { id, view } = await subscriptions.find(reachOf(call), key);
      return { ...view, deliveries: await outbox.recent(call.caller.org, id, status) };
    }),

    handle(deleteSubscription, ({ key }, call) =>
      subscriptions.execute({
        ...authorOf(call),
        org: call.caller.org,
        decide: (all) => [
          { type: 'SubscriptionDeleted', key: findSubscription(all, reachOf(call), key).view.key },
        ],
        answer: () => ({ key, deleted: true as const }),
      }),
    ),
  ];
}

async function put(
  { subscriptions, sender }: LaneParts,
  input: Input<typeof putSubscription>,
  call: Call,
): Promise<Output<typeof putSubscription>> {
  const reach = reachOf(call);
  const { org } = reach;
  const { key, connection, filter = null, signing_secret = null } = input;
  const team = teamFor(call, input.team) ?? null;
  const settings = { key, connection, events: [...new Set(input.events)], filter, team, signing_secret };
  if (filter !== null) checkFilter(filter);
  const { type } = await sender.check(org, settings);
  if (type === 'slack' && signing_secret !== null)
    throw new Refusal('input.invalid', 'Messages to Slack are not signed.', 'Leave signing_secret out.');
  const { view } = await subscriptions.execute({
    ...authorOf(call),
    org,
    decide: (all) => decidePut(all, reach, settings, randomHex(12)),
    answer: (all) => findSubscription(all, reach, key),
  });
  if (signing_secret === null) return view;
  return { ...view, warning: await warningFrom(() => sender.signerOf(org, signing_secret)) };
}

function checkFilter(filter: string): void {
  try {
    compileFilter(filter);
  } catch (error) {
    if (!(error instanceof ExpressionError)) throw error;
    const hint = 'Write one such as event.data.harness_key == "incident".';
    throw new Refusal('input.invalid', `filter is not a valid expression. ${error.message}`, hint);
  }
}
