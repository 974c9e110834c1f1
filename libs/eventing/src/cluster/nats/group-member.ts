import type { ConsumerMessages } from '@nats-io/jetstream';
import type { Backlog } from '../../adapters/backlog.ts';
import { durableConsumer, replicate } from './durable-consumer.ts';
import type { Link } from './link.ts';

const PULL_MESSAGES = 2000;
const PULL_HEARTBEAT_MS = 10_000;
const RETRY_MS = 1000;
const LONGEST_REPLICATION_GAP_MS = 30_000;

/** Keeps pulling a group's notices into a backlog, through lost connections, streams and consumers. */
export class GroupMember {
  private messages: ConsumerMessages | undefined;
  private retry: NodeJS.Timeout | undefined;
  /** Counts the tries at pulling, so that one that has been overtaken leaves no pull behind. */
  private attempt = 0;
  private isFailing = false;
  /** Resolves once the first try at pulling has succeeded or failed. */
  readonly started: Promise<void>;
  private readonly stopFollowing: () => void;

  constructor(
    private readonly link: Link,
    private readonly group: string,
    private readonly category: string,
    private readonly backlog: Backlog,
  ) {
    this.stopFollowing = link.onChange(() => (link.connected ? this.resume() : this.pause()));
    this.started = this.resume();
  }

  async close(): Promise<void> {
    this.disconnect();
  }

  disconnect(): void {
    this.stopFollowing();
    this.pause();
  }

  private async pull(attempt: number): Promise<void> {
    const consumer = await durableConsumer(this.link, this.group, this.category);
    if (attempt !== this.attempt) return;
    const messages = await consumer.consume({
      max_messages: PULL_MESSAGES,
      idle_heartbeat: PULL_HEARTBEAT_MS,
      abort_on_missing_resource: true,
      callback: (message) => this.backlog.add({ json: message.string(), acknowledge: () => message.ack() }),
    });
    if (attempt !== this.attempt) return messages.stop();
    this.messages = messages;
    if (this.isFailing) this.link.log.info({ group: this.group }, 'A consumer is getting notices again');
    this.isFailing = false;
    this.keepReplicating(attempt);
    void messages.closed().then((error) => this.retryLater(attempt, error));
  }

  private keepReplicating(attempt: number, gapMs: number = RETRY_MS): void {
    if (attempt !== this.attempt) return;
    replicate(this.link, this.category).catch((error) => {
      this.link.log.debug({ err: error, category: this.category }, 'A stream could not be replicated yet');
      const nextGapMs = Math.min(2 * gapMs, LONGEST_REPLICATION_GAP_MS);
      setTimeout(() => this.keepReplicating(attempt, nextGapMs), gapMs).unref();
    });
  }

  private pause(): void {
    this.attempt++;
    clearTimeout(this.retry);
    this.messages?.stop();
    this.messages = undefined;
  }

  private resume(): Promise<void> {
    this.pause();
    const { attempt } = this;
    return this.pull(attempt).catch((error) => this.retryLater(attempt, error));
  }

  private retryLater(attempt: number, error: unknown): void {
    if (attempt !== this.attempt) return;
    const { group, category } = this;
    if (!this.isFailing) {
      this.link.log.warn(
        { err: error, group, category },
        'A consumer gets no notices from JetStream, and relies on its sweep',
      );
    }
    this.isFailing = true;
    this.retry = setTimeout(() => this.resume(), RETRY_MS);
  }
}
