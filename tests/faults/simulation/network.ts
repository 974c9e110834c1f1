import { type ServiceName, unavailable } from '@synod/contracts';
import {
  type Bus,
  type Commit,
  type Notice,
  type RequestHandler,
  type RequestOptions,
  type Subscription,
  sha256,
  streamName,
} from '@synod/eventing';
import type { Random } from '../random.ts';
import type { Host } from './host.ts';
import type { Weather } from './weather.ts';

/** How long it may take one side of a request to learn that the other has died. */
const MOURNING_MS = 1500;

interface Replica {
  host: Host;
  service: ServiceName;
  handler: RequestHandler;
}

interface Listener {
  host: Host;
  /** A category or a stream's name. */
  topic: string;
  /** Listeners of one group share its notices. */
  group?: string;
  hear(notice: Notice): void;
}

/** A bus that keeps no promise beyond those of the port. */
export class Network {
  private readonly replicas = new Set<Replica>();
  private readonly listeners = new Set<Listener>();
  private readonly hearers = new Set<{ host: Host; topic: string; hear(text: string): void }>();

  constructor(
    private readonly random: Random,
    private readonly weather: Weather,
  ) {}

  busOf(host: Host): Bus {
    return {
      serve: async (service, handler) => join(this.replicas, { host, service, handler }),
      request: (service, message, options) => this.request(host, service, message, options),
      publish: (commit) => this.publish(host, commit),
      watch: (filter, hear) =>
        join(this.listeners, { host, topic: 'key' in filter ? streamName(filter) : filter.category, hear }),
      consume: async (group, topic, handler) =>
        join(this.listeners, { host, topic, group, hear: inBatches(handler) }),
      broadcast: (topic, text) => {
        for (const hearer of this.hearers)
          if (hearer.topic === topic) this.send(host, hearer.host, () => hearer.hear(text));
      },
      hear: (topic, hear) => join(this.hearers, { host, topic, hear }),
      ping: async () => {},
    };
  }

  private send(from: Host, to: Host, arrive: () => void): void {
    if (from.isCutOff || to.isCutOff || this.weather.brings('lostMessage')) return;
    to.after(this.weather.delayMs(), arrive);
  }

  private publish(from: Host, commit: Commit): void {
    const json = JSON.stringify(commit);
    const topics = [commit.category, streamName(commit)];
    const all = [...this.listeners].filter(({ topic }) => topics.includes(topic));
    const groups = new Set(all.flatMap(({ group }) => group ?? []));
    const chosen = [...groups].map((name) => this.random.pick(all.filter(({ group }) => group === name)));
    for (const listener of [...all.filter(({ group }) => !group), ...chosen]) {
      if (this.weather.brings('lostNotice')) continue;
      do
        this.send(from, listener.host, () => this.listeners.has(listener) && listener.hear(JSON.parse(json)));
      while (this.weather.brings('repeatedNotice'));
    }
  }

  private async request(
    from: Host,
    service: ServiceName,
    message: unknown,
    { affinity, timeoutMs, signal }: RequestOptions,
  ): Promise<unknown> {
    signal?.throwIfAborted();
    const replica = this.replicaFor(service, affinity);
    if (!replica) throw unavailable(`No ${service} is running.`);
    const json = JSON.stringify(message);
    const gone = new AbortController();
    const leave = (): void =>
      void replica.host.after(this.random.between(0, MOURNING_MS), () => gone.abort());
    const cleanUps: (() => void)[] = [from.onDeath(leave)];
    try {
      return await new Promise((resolve, reject) => {
        const fail = (): void => reject(unavailable(`The ${service} did not answer.`));
        const abort = (): void => reject(signal?.reason);
        signal?.addEventListener('abort', abort);
        cleanUps.push(
          () => signal?.removeEventListener('abort', abort),
          from.after(timeoutMs, fail),
          replica.host.onDeath(() => from.after(this.random.between(0, MOURNING_MS), fail)),
        );
        this.send(from, replica.host, async () => {
          const reply = JSON.stringify(await replica.handler(JSON.parse(json), gone.signal));
          this.send(replica.host, from, () => resolve(JSON.parse(reply)));
        });
      });
    } catch (error) {
      leave();
      throw error;
    } finally {
      for (const cleanUp of cleanUps) cleanUp();
    }
  }

  private replicaFor(service: ServiceName, affinity: string): Replica | undefined {
    const replicas = [...this.replicas].filter((replica) => replica.service === service);
    if (this.weather.brings('misroutedRequest')) return this.random.pick(replicas);
    return replicas[Number.parseInt(sha256(affinity).slice(0, 4), 16) % replicas.length];
  }
}

function join<Member extends { host: Host }>(members: Set<Member>, member: Member): Subscription {
  members.add(member);
  const forget = member.host.onDeath(() => members.delete(member));
  return {
    async close() {
      members.delete(member);
      forget();
    },
  };
}

/** One batch at a time, of all that came meanwhile. A batch that fails is lost. */
function inBatches(handler: (notices: Notice[]) => Promise<void>): (notice: Notice) => Promise<void> {
  const backlog: Notice[] = [];
  let isWorking = false;
  return async (notice) => {
    backlog.push(notice);
    if (isWorking) return;
    isWorking = true;
    while (backlog.length > 0) await handler(backlog.splice(0)).catch(() => {});
    isWorking = false;
  };
}
