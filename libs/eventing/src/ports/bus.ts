import type { ServiceName } from '@synod/contracts';
import type { Signal } from '../abort.ts';
import type { Commit, StreamHead, StreamRef } from './event-store.ts';

/** News of a commit, whose events are as its aggregate's `inNotice` leaves them. A large one travels as its head alone, and is read from the store. */
export type Notice = Commit | StreamHead;

export function isCommit(notice: Notice): notice is Commit {
  return 'events' in notice;
}

export interface Subscription {
  close(): Promise<void>;
}

/** It never throws: errors are part of the reply. `signal` aborts when the requester has gone. */
export type RequestHandler = (message: unknown, signal: Signal) => Promise<unknown>;

export interface RequestOptions {
  /** Requests with one affinity reach one replica, for as long as the same replicas are up. */
  affinity: string;
  timeoutMs: number;
  /** Aborting rejects the request with the signal's reason, and aborts the handler's signal. */
  signal?: Signal;
}

/** Everything on the bus is copied as JSON. Notices and broadcasts may be lost, repeated or reordered. */
export interface Bus {
  /**
   * Answers requests as one replica of a service. Closing stops new requests from arriving and resolves
   * once those in hand are answered.
   */
  serve(service: ServiceName, handler: RequestHandler): Promise<Subscription>;

  /**
   * Delivers a message of up to 128 MiB to one replica, at most once. Rejects with the refusal `unavailable`
   * when none is up, when the time is over, and soon after the replica that took it has died. Behind the gateway,
   * the parts of a reply that are `written` stay so.
   */
  request(service: ServiceName, message: unknown, options: RequestOptions): Promise<unknown>;

  /** Never throws and never waits. A notice is on its way before any reply that is sent after it. */
  publish(commit: Commit): void;

  /**
   * Every notice of a category, or of one stream, that any process publishes from now on, and perhaps some that were
   * on their way. The watchers of a process share each notice, and must not change it.
   */
  watch(filter: StreamRef | { category: string }, listener: (notice: Notice) => void): Subscription;

  /**
   * Hands each notice of a category to one member of a group, in batches, one batch at a time. A backlog
   * makes the batches larger. A batch whose handler throws may come again. A bus that cannot deliver yet
   * resolves all the same, and keeps trying.
   */
  consume(
    group: string,
    category: string,
    handler: (notices: Notice[]) => Promise<void>,
  ): Promise<Subscription>;

  /** A few words for every process that listens to the topic now, this one included. Never throws and never waits. */
  broadcast(topic: string, text: string): void;

  /** The listener must not throw. */
  hear(topic: string, listener: (text: string) => void): Subscription;

  /** Throws unless the bus is connected. */
  ping(): Promise<void>;
}
