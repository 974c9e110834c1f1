import type { NatsConnection } from '@nats-io/transport-node';
import type { Logger } from '@synod/telemetry';
import { bundled } from '../../adapters/notices.ts';
import { bytesOf, type Frame } from './frames.ts';

const MAX_BUNDLE_BYTES = 256 * 1024;
/** What joins a notice to its bundle. */
const JOINT_BYTES = 10;

export interface Message {
  subject: string;
  reply?: string;
  data: Frame;
}

export function textOf({ data }: Message): string {
  return typeof data === 'string' ? data : Buffer.from(data.buffer, data.byteOffset, data.length).toString();
}

export interface Receiver {
  /** A subject, or one whose last token is a wildcard. */
  pattern: string;
  /** No other process listens there, so what this one sends there need not leave it. */
  isSole: boolean;
  receive(message: Message): void;
}

/** The notices for one subject that go out as one message, in the place of the first. */
interface Bundle {
  subject: string;
  texts: string[];
  bytes: number;
}

type Entry = Message | Bundle | (() => void);

/**
 * All that a connection sends in one turn of the event loop goes out in one write, in order. The connection has no
 * echo: what a process sends to itself is handed over here, which spares services that share one the way to the server.
 */
export class Post {
  /** A pattern with a wildcard is under what comes before it, which ends in a dot. */
  private readonly receivers = new Map<string, Set<Receiver>>();
  private queue: Entry[] = [];
  /** Those in the queue that may still grow, by subject. */
  private bundles = new Map<string, Bundle>();

  constructor(
    private readonly connection: NatsConnection,
    private readonly log: Logger,
  ) {}

  /** A function is called when its place in the order comes. */
  add(entry: Entry): void {
    if (this.queue.push(entry) === 1) setImmediate(() => this.dispatch());
  }

  /** The commits of one write to the store thus cost NATS and each consumer one message. */
  addNotice(subject: string, text: string, maxBytes: number): void {
    const bytes = Buffer.byteLength(text) + JOINT_BYTES;
    let bundle = this.bundles.get(subject);
    if (!bundle || bundle.bytes + bytes > Math.min(maxBytes, MAX_BUNDLE_BYTES)) {
      bundle = { subject, texts: [], bytes: 0 };
      this.bundles.set(subject, bundle);
      this.add(bundle);
    }
    bundle.texts.push(text);
    bundle.bytes += bytes;
  }

  /** Sends what is queued, and what this process's receivers answer to it at once. */
  dispatch(): void {
    while (this.queue.length > 0) {
      const { queue } = this;
      const own: [Receiver, Message][] = [];
      this.queue = [];
      // A map that is only cleared keeps what it held for long, as `TransientMap` explains.
      this.bundles = new Map();
      for (const entry of queue) {
        try {
          if (typeof entry === 'function') entry();
          else if ('texts' in entry)
            this.publish({ subject: entry.subject, data: bundled(entry.texts) }, own);
          else this.publish(entry, own);
        } catch (error) {
          this.log.warn({ err: error }, 'A message could not be sent to NATS');
        }
      }
      // Only now, so that a notice is on its way to others before this process acts on the reply that follows it.
      for (const [receiver, message] of own) receiver.receive(message);
    }
  }

  /** Returns a function that undoes it. */
  register(receiver: Receiver): () => void {
    const key = receiver.pattern.replace(/[*>]$/, '');
    const receivers = this.receivers.get(key) ?? new Set();
    this.receivers.set(key, receivers.add(receiver));
    return () => {
      if (receivers.delete(receiver) && receivers.size === 0) this.receivers.delete(key);
    };
  }

  private publish(message: Message, own: [Receiver, Message][]): void {
    const { subject, reply } = message;
    let isSole = false;
    for (let end = subject.length; end > 0; end = subject.lastIndexOf('.', end - 2) + 1) {
      for (const receiver of this.receivers.get(subject.slice(0, end)) ?? []) {
        own.push([receiver, message]);
        isSole ||= receiver.isSole;
      }
      if (isSole || end === 1) break;
    }
    if (!isSole) this.connection.publish(subject, bytesOf(message.data), { reply });
  }
}
