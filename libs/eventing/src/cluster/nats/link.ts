import { connect, errors, type NatsConnection, type Subscription } from '@nats-io/transport-node';
import type { Logger } from '@synod/telemetry';
import { type Clock, repeat, systemClock } from '../../clock.ts';
import { connectionFailure } from '../connection-failure.ts';
import type { TlsFiles } from '../tls-files.ts';
import { type Address, natsAddress } from './address.ts';
import type { Frame } from './frames.ts';
import { type Message, Post } from './post.ts';
import { Subjects } from './subjects.ts';

const FLUSH_TIMEOUT_MS = 2000;

export interface Listening {
  unsubscribe(): void;
  /** Ends it after the messages that are already on their way to it. */
  drain(): Promise<void>;
}

/** A connection to NATS that comes back for ever. What is sent while it is away is dropped. */
export class Link {
  connected = true;
  maxPayloadBytes = 0;
  /** Called when the server says that it will shut down soon, which NATS calls lame duck mode. */
  onLameDuck: (() => void) | undefined;
  private readonly listeners = new Set<() => void>();
  private readonly post: Post;

  private constructor(
    readonly connection: NatsConnection,
    readonly subjects: Subjects,
    readonly log: Logger,
    readonly clock: Clock,
    private readonly address: Address,
  ) {
    this.post = new Post(connection, log);
    this.change(true);
    void this.followStatus();
  }

  static async open(
    natsUrl: string,
    namespace: string,
    log: Logger,
    tls?: TlsFiles,
    clock: Clock = systemClock,
  ): Promise<Link> {
    const address = natsAddress(natsUrl, tls);
    return Link.dial(address, new Subjects(namespace, address.user), log, clock);
  }

  private static async dial(address: Address, subjects: Subjects, log: Logger, clock: Clock): Promise<Link> {
    const connection = await connect({
      ...address,
      name: subjects.namespace,
      noAsyncTraces: true,
      noEcho: true,
      timeout: 5000,
      maxReconnectAttempts: -1,
      ignoreAuthErrorAbort: true,
      reconnectTimeWait: 250,
      pingInterval: 3000,
      maxPingOut: 3,
    }).catch((error: Error) => {
      const isAway = error instanceof errors.ConnectionError || error instanceof errors.TimeoutError;
      throw connectionFailure('NATS', error, isAway);
    });
    return new Link(connection, subjects, log, clock, address);
  }

  /** A second link, to a server that the URL names or the cluster has told of. A lame duck accepts none. */
  another(): Promise<Link> {
    const servers = [...new Set([...this.address.servers, ...(this.connection.info?.connect_urls ?? [])])];
    return Link.dial({ ...this.address, servers }, this.subjects, this.log, this.clock);
  }

  /** When nobody listens to `subject`, the server at once sends an empty message to `reply`. */
  send(subject: string, payload: Frame, reply?: string): void {
    if (this.connected) this.post.add({ subject, data: payload, reply });
  }

  sendNotice(subject: string, text: string): void {
    if (this.connected) this.post.addNotice(subject, text, this.maxPayloadBytes);
  }

  /** With `isSole`, no other process may listen to the pattern. */
  listen(pattern: string, handle: (message: Message) => void, { isSole = false } = {}): Listening {
    const { connection, post, log } = this;
    let isOpen = true;
    const receive = (message: Message, refused?: Error | null): void => {
      // A throw from here would stop the client reading from its socket.
      try {
        if (refused) throw refused;
        if (isOpen) handle(message);
      } catch (error) {
        log.error({ err: error, subject: pattern }, 'A NATS subscription failed');
      }
    };
    const unregister = post.register({ pattern, isSole, receive });
    let subscription: Subscription | undefined;
    post.add(() => {
      if (isOpen && !connection.isClosed())
        subscription = connection.subscribe(pattern, {
          callback: (error, message) => receive(message, error),
        });
    });
    const unsubscribe = (): void => {
      isOpen = false;
      unregister();
      post.add(() => subscription?.unsubscribe());
    };
    const drain = async (): Promise<void> => {
      await this.confirmed(async () => subscription?.drain());
      unsubscribe();
    };
    return { unsubscribe, drain };
  }

  /** Calls `listener` after each change of `connected`, and returns a function that stops doing so. */
  onChange(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /**
   * Calls `turn` at each interval. While a peer `isOverdue`, it does so only once the server has answered a ping sent
   * then. By that time, all that it had for us has been read. So no such turn passes while we have stalled or are
   * behind with reading, or while the server has stalled. Returns a function that stops it.
   */
  everyTurn(intervalMs: number, isOverdue: () => boolean, turn: () => void): () => void {
    let isStopped = false;
    const stop = repeat(this.clock, intervalMs, async () => {
      if (!this.connected) return;
      if (!isOverdue()) return turn();
      this.post.dispatch();
      const isAnswered = await this.connection.flush().then(
        () => true,
        () => false,
      );
      if (isAnswered && !isStopped) turn();
    });
    return () => {
      isStopped = true;
      void stop();
    };
  }

  /** Whether the server has confirmed all that was sent so far. */
  flush(): Promise<boolean> {
    return this.confirmed(() => this.connection.flush());
  }

  async close(): Promise<void> {
    this.onLameDuck = undefined;
    await this.flush();
    this.connected = false;
    await this.connection.close();
  }

  private confirmed(roundTrip: () => Promise<void>): Promise<boolean> {
    if (!this.connected) return Promise.resolve(false);
    this.post.dispatch();
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, FLUSH_TIMEOUT_MS, false);
      roundTrip()
        .then(
          () => resolve(true),
          () => resolve(false),
        )
        .finally(() => clearTimeout(timer));
    });
  }

  private async followStatus(): Promise<void> {
    for await (const status of this.connection.status()) {
      if (status.type === 'error') this.log.warn({ err: status.error }, 'NATS reported an error');
      if (status.type === 'ldm') this.onLameDuck?.();
      if (status.type === 'disconnect' && this.connected) {
        this.log.warn({ server: status.server }, 'Lost the connection to NATS');
        this.change(false);
      }
      if (status.type === 'reconnect') {
        this.log.info({ server: status.server }, 'Connected to NATS again');
        this.change(true);
      }
    }
  }

  private change(connected: boolean): void {
    this.connected = connected;
    this.maxPayloadBytes = this.connection.info?.max_payload ?? this.maxPayloadBytes;
    for (const listener of this.listeners) listener();
  }
}
