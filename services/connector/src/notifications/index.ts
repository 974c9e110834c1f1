import type { Environment, Route, Service } from '@synod/eventing';
import type { Connections } from '../connections/connections.ts';
import type { Secrets } from '../secrets.ts';
import { Announcer } from './announcer.ts';
import { Collector } from './collector.ts';
import { Courier } from './courier.ts';
import { Outbox } from './outbox.ts';
import { subscriptionRoutes } from './routes.ts';
import { Sender } from './sender.ts';
import { sources } from './sources.ts';
import { Subscriptions } from './subscriptions.ts';

/** Collectors put events in the outbox, and the courier takes them to their receivers. No call waits for either. */
export function startNotifications(
  env: Environment,
  { connections, secrets, publicUrl }: { connections: Connections; secrets: Secrets; publicUrl?: string },
): Service & { routes: Route[] } {
  const announcer = new Announcer(env, publicUrl);
  const sender = new Sender(env, announcer, connections, secrets);
  const parts = { env, announcer, sender, subscriptions: new Subscriptions(env), outbox: new Outbox(env) };
  const courier = new Courier(parts);
  const onFound = (org: string): void => courier.tell(org);
  const running = [
    courier.start(),
    ...sources.map((source) => new Collector({ ...parts, onFound }, source).start()),
  ];
  return {
    routes: [...subscriptionRoutes(parts), courier.duty.route],
    stop: async () => void (await Promise.all(running.map(async (each) => (await each).stop()))),
  };
}
