import type { ServiceName } from '@synod/contracts';
import { Backlog } from '../../adapters/backlog.ts';
import { noticeText, Watchers } from '../../adapters/notices.ts';
import { busAway } from '../../adapters/requests.ts';
import type { Bus, Notice, RequestHandler, RequestOptions, Subscription } from '../../ports/bus.ts';
import type { Commit, StreamRef } from '../../ports/event-store.ts';
import { GroupMember } from './group-member.ts';
import type { Link } from './link.ts';
import { textOf } from './post.ts';
import { Replica } from './replica.ts';
import { Requester } from './requester.ts';

/** A replica, a watcher or a group's member, on one link. */
interface Listener extends Subscription {
  /** Ends it without waiting for its handlers. */
  disconnect?(): void;
}

/** Stands for one subscription, on whichever link it is listening. */
type Listen = (link: Link) => Listener;

/** A link, and all that is done over it. */
interface Channel {
  link: Link;
  requester: Requester;
  listeners: Map<Listen, Listener>;
}

/**
 * Everything goes over one connection, which keeps a notice ahead of the reply that follows it. There is a second
 * only while calls finish on a server that is about to shut down.
 */
export class NatsBus implements Bus {
  private readonly channels = new Set<Channel>();
  private readonly subscriptions = new Set<Listen>();
  private readonly backlogs = new Set<Backlog>();
  private readonly watchers: Watchers;
  /** A process that has watched one stream hears its whole category from then on, so that a wait costs NATS nothing. */
  private readonly heardCategories = new Set<string>();
  private current: Channel;
  private isStopped = false;

  /** With `isSealed`, the replies to its requests can be read by nobody else who has its NATS user. */
  constructor(
    link: Link,
    private readonly isSealed = false,
  ) {
    this.watchers = new Watchers(link.log);
    this.current = this.channelOn(link);
  }

  async serve(service: ServiceName, handler: RequestHandler): Promise<Subscription> {
    const subscription = this.subscribe((link) => new Replica(link, service, handler));
    await this.current.link.flush();
    return subscription;
  }

  request(service: ServiceName, message: unknown, options: RequestOptions): Promise<unknown> {
    return this.current.requester.request(service, message, options);
  }

  publish(commit: Commit): void {
    const { link } = this.current;
    try {
      link.sendNotice(link.subjects.notices(commit.category), noticeText(commit, link.maxPayloadBytes));
    } catch (error) {
      link.log.warn({ err: error }, 'A notice could not be published');
    }
  }

  watch(filter: StreamRef | { category: string }, listener: (notice: Notice) => void): Subscription {
    const { category } = filter;
    if (!this.heardCategories.has(category)) {
      this.heardCategories.add(category);
      this.listenTo(this.current.link.subjects.anyNotices(category), (text) => this.watchers.tell(text));
    }
    return this.watchers.add(filter, listener);
  }

  broadcast(topic: string, text: string): void {
    const { link } = this.current;
    link.send(link.subjects.broadcast(topic), text);
  }

  hear(topic: string, listener: (text: string) => void): Subscription {
    return this.listenTo(this.current.link.subjects.broadcast(topic), listener);
  }

  async consume(
    group: string,
    category: string,
    handler: (notices: Notice[]) => Promise<void>,
  ): Promise<Subscription> {
    const backlog = new Backlog(handler, this.current.link.log);
    this.backlogs.add(backlog);
    let started: Promise<void> | undefined;
    const membership = this.subscribe((link) => {
      const member = new GroupMember(link, group, category, backlog);
      started = member.started;
      return member;
    });
    await started;
    await this.current.link.flush();
    return {
      close: async () => {
        await membership.close();
        await backlog.close();
        this.backlogs.delete(backlog);
      },
    };
  }

  async ping(): Promise<void> {
    if (!(await this.current.link.flush())) throw busAway();
  }

  /** Ends requests and consumers. Notices can still be published until it is closed. */
  async stop(): Promise<void> {
    this.isStopped = true;
    for (const { requester, listeners } of this.channels) {
      requester.close();
      for (const listener of listeners.values()) listener.disconnect?.();
    }
    await Promise.all([...this.backlogs].map((backlog) => backlog.close()));
  }

  async close(): Promise<void> {
    await this.stop();
    await Promise.all([...this.channels].map(({ link }) => link.close()));
  }

  private listenTo(subject: string, listener: (text: string) => void): Subscription {
    return this.subscribe((link) => {
      const subscription = link.listen(subject, (message) => listener(textOf(message)));
      return { close: async () => subscription.unsubscribe() };
    });
  }

  private subscribe(listen: Listen): Subscription {
    this.current.listeners.set(listen, listen(this.current.link));
    this.subscriptions.add(listen);
    return {
      close: async () => {
        this.subscriptions.delete(listen);
        await Promise.all([...this.channels].map(({ listeners }) => listeners.get(listen)?.close()));
        for (const { listeners } of this.channels) listeners.delete(listen);
      },
    };
  }

  private channelOn(link: Link): Channel {
    const listeners = new Map([...this.subscriptions].map((listen) => [listen, listen(link)]));
    const channel = { link, requester: new Requester(link, this.isSealed), listeners };
    this.channels.add(channel);
    link.onLameDuck = () => {
      // With no other server to go to, the link stays, and reconnects after the shutdown as after any other.
      this.leave(channel).catch((error) =>
        link.log.warn({ err: error }, 'Could not leave a NATS server that is shutting down'),
      );
    };
    return channel;
  }

  /** Takes up everything on another server first, and then drains the old link as a process does that stops. */
  private async leave(old: Channel): Promise<void> {
    const link = await old.link.another();
    if (this.isStopped || old !== this.current) return link.close();
    this.current = this.channelOn(link);
    link.log.info({ server: link.connection.getServer() }, 'Moved from a NATS server that is shutting down');
    await link.flush();
    await Promise.all([
      old.requester.idle(),
      ...[...old.listeners.values()].map((listener) => listener.close()),
    ]);
    old.requester.close();
    await old.link.close();
    this.channels.delete(old);
  }
}
