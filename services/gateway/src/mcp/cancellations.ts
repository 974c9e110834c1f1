import { type Caller, isJsonObject, type Json, randomHex } from '@synod/contracts';
import { Abort, type Bus, type Signal, type Subscription, sha256, TransientMap } from '@synod/eventing';
import { LRUCache } from 'lru-cache';
import type { Exchange } from '../http/exchange.ts';

const TOPIC = 'mcp_cancelled';
const SESSION_HEADER = 'mcp-session-id';
const SESSION_ID = /^[0-9a-f]{32}$/;
/** A cancel can overtake its call, which came by another connection. No client uses a request id twice in a session. */
const EARLY_CANCELS = { max: 10_000, ttl: 60_000 };

/**
 * Ends the calls that clients cancel with `notifications/cancelled`, which may reach any gateway. Clients share tokens
 * and count request ids alike, so only a session id tells them apart. It is random, and nothing is kept under it.
 */
export class Cancellations {
  private readonly inHand = new TransientMap<string, Abort>();
  private readonly cancelled = new LRUCache<string, true>(EARLY_CANCELS);
  private readonly news: Subscription;

  constructor(private readonly bus: Bus) {
    this.news = bus.hear(TOPIC, (key) => this.end(key));
  }

  /** Gives a session to a client that shakes hands, and passes on a cancel. Any other message is left alone. */
  note(message: Json, exchange: Exchange, caller: Caller): void {
    if (!isJsonObject(message)) return;
    if (message.method === 'initialize') exchange.response.setHeader(SESSION_HEADER, randomHex(16));
    if (message.method !== 'notifications/cancelled' || !isJsonObject(message.params)) return;
    const key = keyOf(exchange, caller, message.params.requestId);
    if (key === undefined) return;
    this.end(key);
    this.bus.broadcast(TOPIC, key);
  }

  /** Runs a call with a signal that aborts when its client cancels or disconnects. Undefined if it was cancelled. */
  async during<Result>(
    { exchange, caller }: { exchange: Exchange; caller: Caller },
    requestId: unknown,
    call: (gone: Signal) => Promise<Result>,
  ): Promise<Result | undefined> {
    const key = keyOf(exchange, caller, requestId);
    if (key === undefined || exchange.gone.aborted) return call(exchange.gone);
    if (this.cancelled.has(key)) return undefined;
    const gone = new Abort();
    const leave = (): void => gone.abort();
    exchange.gone.addEventListener('abort', leave);
    this.inHand.set(key, gone);
    try {
      const result = await call(gone);
      return gone.aborted ? undefined : result;
    } finally {
      exchange.gone.removeEventListener('abort', leave);
      if (this.inHand.get(key) === gone) this.inHand.delete(key);
    }
  }

  close(): Promise<void> {
    return this.news.close();
  }

  private end(key: string): void {
    this.cancelled.set(key, true);
    this.inHand.get(key)?.abort();
  }
}

/** With the principal in it, a session id that has leaked is of no use to anyone else. */
function keyOf(exchange: Exchange, { org, principal }: Caller, requestId: unknown): string | undefined {
  const session = exchange.header(SESSION_HEADER);
  if (session === undefined || !SESSION_ID.test(session)) return undefined;
  const id = typeof requestId === 'string' ? sha256(requestId) : requestId;
  return typeof id === 'object' ? undefined : `${session} ${id} ${org} ${principal}`;
}
