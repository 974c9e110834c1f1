import {
  canonicalJson,
  guard,
  isoTime,
  type JsonObject,
  limitExceeded,
  limits,
  type NotificationType,
  notFound,
  type Reach,
  Refusal,
  reaches,
  type SubscriptionEvent,
  type SubscriptionSettings,
  type SubscriptionView,
  subscriptionStream,
} from '@synod/contracts';
import { type Command, type Environment, Repository } from '@synod/eventing';
import { EventCompiler, ExpressionError } from '@synod/harness';
import { DATA_FIELDS } from './sources.ts';

const STREAM_KEY = 'subscriptions';
const SUBSCRIPTION_BYTES = 1000;

/** It is replaced and never changed, so readers may keep it. */
export interface Subscription {
  id: string;
  view: SubscriptionView;
  /** Since when it has had each of its events. What happened earlier is not sent. */
  since_ms: Partial<Record<NotificationType, number>>;
}

type ByKey = Map<string, Subscription>;

export function findSubscription(all: ByKey, reach: Reach, key: string): Subscription {
  const missing = (): Refusal => notFound('subscription', key, 'subscription.list shows the subscriptions.');
  const found = all.get(key);
  if (!found) throw missing();
  guard(reach, found.view.team, missing);
  return found;
}

export function decidePut(
  all: ByKey,
  reach: Reach,
  subscription: SubscriptionSettings,
  newId: string,
): SubscriptionEvent[] {
  const before = all.get(subscription.key);
  if (before && !reaches(reach, before.view.team))
    throw new Refusal('state.conflict', 'This key is taken.', 'Choose another key.');
  if (!before && all.size >= limits.subscriptions.max)
    throw limitExceeded('subscriptions', 'The number of subscriptions');
  if (before && canonicalJson({ ...before.view, ...subscription }) === canonicalJson(before.view)) return [];
  const subscription_id = before?.view.team === subscription.team ? before.id : newId;
  return [{ type: 'SubscriptionPut', subscription_id, subscription }];
}

/** Both it and the function that it returns throw `ExpressionError`. */
export function compileFilter(source: string): (event: JsonObject) => boolean {
  const evaluate = new EventCompiler(['type', 'data', 'timestamp'], { data: DATA_FIELDS }).expression(source);
  return (event) => {
    const verdict = evaluate(event);
    if (typeof verdict === 'boolean') return verdict;
    throw new ExpressionError('It gives neither true nor false.');
  };
}

/** The subscriptions of every organisation. */
export class Subscriptions {
  private readonly repository: Repository<ByKey, SubscriptionEvent>;

  constructor(env: Environment) {
    this.repository = new Repository<ByKey, SubscriptionEvent>(env, {
      kind: subscriptionStream,
      initial: () => new Map(),
      evolve(all, event, { at_ms, actor }) {
        if (event.type === 'SubscriptionDeleted') {
          all.delete(event.key);
          return all;
        }
        const { subscription_id: id, subscription } = event;
        const before = all.get(subscription.key);
        const since = before?.id === id ? before.since_ms : {};
        return all.set(subscription.key, {
          id,
          view: { ...subscription, updated_at: isoTime(at_ms), updated_by: actor.principal },
          since_ms: Object.fromEntries(subscription.events.map((type) => [type, since[type] ?? at_ms])),
        });
      },
      weigh: ({ size }) => (size + 1) * SUBSCRIPTION_BYTES,
    });
  }

  execute<Answer>(command: Omit<Command<ByKey, SubscriptionEvent, Answer>, 'key'>): Promise<Answer> {
    return this.repository.execute({ ...command, key: STREAM_KEY });
  }

  all(org: string): Promise<Subscription[]> {
    return this.repository.read(org, STREAM_KEY, (all) => [...all.values()]);
  }

  find(reach: Reach, key: string): Promise<Subscription> {
    return this.repository.read(reach.org, STREAM_KEY, (all) => findSubscription(all, reach, key));
  }
}
