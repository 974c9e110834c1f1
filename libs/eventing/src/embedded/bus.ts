import { EventEmitter } from 'node:events';
import type { ServiceName } from '@synod/contracts';
import type { Logger } from '@synod/telemetry';
import { Backlog } from '../adapters/backlog.ts';
import { noticeText, Watchers } from '../adapters/notices.ts';
import { pickReplica } from '../adapters/rendezvous.ts';
import { awaitReply, busAway, noReplica } from '../adapters/requests.ts';
import type { Bus, Notice, RequestHandler, RequestOptions, Subscription } from '../ports/bus.ts';
import type { Commit, StreamRef } from '../ports/event-store.ts';
import { Group } from './group.ts';
import { LocalReplica } from './replica.ts';

/** The bus of one process. It passes JSON text, a turn of the event loop later, as a network would. */
export class LocalBus implements Bus {
  private readonly accepting = new Map<ServiceName, Set<LocalReplica>>();
  /** Those that are draining too. */
  private readonly replicas = new Set<LocalReplica>();
  private readonly watchers: Watchers;
  /** By category, then by name. */
  private readonly groups = new Map<string, Map<string, Group>>();
  private readonly topics = new EventEmitter().setMaxListeners(0);
  private closed = false;

  constructor(private readonly log: Logger) {
    this.watchers = new Watchers(log);
  }

  async serve(service: ServiceName, handler: RequestHandler): Promise<Subscription> {
    await this.ping();
    const replica = new LocalReplica(service, handler, this.log);
    const accepting = entry(this.accepting, service, () => new Set()).add(replica);
    this.replicas.add(replica);
    return {
      close: async () => {
        accepting.delete(replica);
        await replica.answered();
        this.replicas.delete(replica);
      },
    };
  }

  request(service: ServiceName, message: unknown, options: RequestOptions): Promise<unknown> {
    return awaitReply(service, message, options, (json, outcome) => {
      if (this.closed) throw busAway();
      const replica = pickReplica(this.accepting.get(service) ?? [], options.affinity);
      if (!replica) throw noReplica(service);
      return replica.take(json, outcome);
    });
  }

  publish(commit: Commit): void {
    if (this.closed) return;
    try {
      const json = noticeText(commit);
      setImmediate(() => this.closed || this.watchers.tell(json));
      for (const group of this.groups.get(commit.category)?.values() ?? []) group.deliver(json);
    } catch (error) {
      this.log.warn({ err: error }, 'A notice could not be published');
    }
  }

  watch(filter: StreamRef | { category: string }, listener: (notice: Notice) => void): Subscription {
    return this.watchers.add(filter, listener);
  }

  async consume(
    name: string,
    category: string,
    handler: (notices: Notice[]) => Promise<void>,
  ): Promise<Subscription> {
    await this.ping();
    const groups = entry(this.groups, category, () => new Map<string, Group>());
    const group = entry(groups, name, () => new Group());
    const member = new Backlog(handler, this.log);
    group.join(member);
    return { close: () => group.leave(member) };
  }

  broadcast(topic: string, text: string): void {
    setImmediate(() => this.closed || this.topics.emit(topic, text));
  }

  hear(topic: string, listener: (text: string) => void): Subscription {
    this.topics.on(topic, listener);
    return { close: async () => void this.topics.off(topic, listener) };
  }

  async ping(): Promise<void> {
    if (this.closed) throw busAway();
  }

  async close(): Promise<void> {
    this.closed = true;
    for (const replica of this.replicas) replica.disconnect();
    const groups = [...this.groups.values()].flatMap((byName) => [...byName.values()]);
    await Promise.all(groups.map((group) => group.close()));
  }
}

function entry<Key, Value>(map: Map<Key, Value>, key: Key, create: () => NoInfer<Value>): Value {
  const value = map.get(key) ?? create();
  map.set(key, value);
  return value;
}
