import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { isIP, type LookupFunction } from 'node:net';
import { isRefusal, limits, Refusal, unavailable } from '@synod/contracts';
import { type Clock, TransientSet } from '@synod/eventing';
import { Agent, type Dispatcher, fetch, ProxyAgent, type Response } from 'undici';
import { isUnder, refusedKind } from './addresses.ts';

const MOST_REDIRECTS = 5;
/** How long the calls in hand have to finish when the service stops. */
const DRAIN_MS = 5000;

export interface OutboundOptions {
  /** The names, addresses and ranges that may be called although they are not public. */
  allow?: readonly string[];
  proxyFor?(url: URL): { origin: string; authorization?: string } | undefined;
}

interface OutboundRequest {
  /** Neither the request nor a redirect leaves it. */
  base: URL;
  url: URL;
  method: string;
  headers: Record<string, string>;
  body?: Uint8Array;
  /** For all of it: resolving, connecting, redirects and the last byte. */
  timeoutMs: number;
  /** Counted after decompression. With 0, the body is not read at all. */
  maxBytes: number;
  signal?: AbortSignal;
}

export interface OutboundReply {
  status: number;
  headers: [name: string, value: string][];
  body: Uint8Array;
}

/** The one way out of Synod. Its refusals never quote an address, since that of a Slack connection is a secret. */
export class OutboundClient {
  private readonly direct: Dispatcher;
  private readonly proxies = new Map<string, Dispatcher>();
  private readonly inHand = new TransientSet<AbortController>();

  constructor(
    private readonly clock: Clock,
    private readonly options: OutboundOptions,
  ) {
    // The socket connects to the very addresses that were judged, so a name cannot change its answer in between.
    const judgedLookup: LookupFunction = (host, { family }, done) => {
      lookup(host, { family, all: true })
        .then((found) => {
          this.judge(host, found);
          return found;
        })
        .then(
          (found) => done(null, found),
          (error) => done(error, []),
        );
    };
    this.direct = new Agent({ ...NO_TIMEOUTS, connect: { lookup: judgedLookup, autoSelectFamily: true } });
  }

  /** Any status is a reply. It refuses with `connection.forbidden`, `connection.failed` or `limit.exceeded`. */
  async send(request: OutboundRequest): Promise<OutboundReply> {
    if (!isUnder(request.base, request.url)) {
      const hint = 'Check the path, and the values that are inserted into it.';
      throw new Refusal('connection.forbidden', "The call would leave its connection's url.", hint);
    }
    const call = new AbortController();
    const giveUp = (): void => call.abort(unavailable('The call was given up.'));
    const cancelTimer = this.clock.after(request.timeoutMs, () =>
      call.abort(failed(`There was no whole answer within ${request.timeoutMs / 1000} s.`)),
    );
    if (request.signal?.aborted) giveUp();
    request.signal?.addEventListener('abort', giveUp);
    this.inHand.add(call);
    try {
      return await this.follow(request, call.signal);
    } catch (error) {
      throw call.signal.aborted ? call.signal.reason : explained(error);
    } finally {
      cancelTimer();
      request.signal?.removeEventListener('abort', giveUp);
      this.inHand.delete(call);
    }
  }

  async stop(): Promise<void> {
    const dispatchers = [this.direct, ...this.proxies.values()];
    const cancelTimer = this.clock.after(DRAIN_MS, () => {
      for (const call of this.inHand) call.abort(unavailable('The connector is stopping.'));
      for (const dispatcher of dispatchers) void dispatcher.destroy();
    });
    await Promise.allSettled(dispatchers.map((dispatcher) => dispatcher.close()));
    cancelTimer();
  }

  private async follow(first: OutboundRequest, signal: AbortSignal): Promise<OutboundReply> {
    const dispatcher = await this.dispatcherFor(first.url, signal);
    for (let request = first, redirects = 0; ; redirects++) {
      const { url, method, headers, body, maxBytes } = request;
      const response = await fetch(url, { method, headers, body, signal, dispatcher, redirect: 'manual' });
      const next = redirects < MOST_REDIRECTS ? redirected(request, response) : undefined;
      const bytes = await bodyOf(response, next ? 0 : maxBytes);
      if (!next) return { status: response.status, headers: [...response.headers], body: bytes };
      request = next;
    }
  }

  private async dispatcherFor(url: URL, signal: AbortSignal): Promise<Dispatcher> {
    const host = url.hostname.replace(/^\[|\]$/g, '');
    // A socket looks no address up.
    if (isIP(host)) this.judge(host, [{ address: host }]);
    const proxy = this.options.proxyFor?.(url);
    if (!proxy) return this.direct;
    // Behind a proxy, outside names often do not resolve here. Judging those is left to the proxy.
    const found = await Promise.race([lookup(host, { all: true }).catch(() => []), once(signal, 'abort')]);
    signal.throwIfAborted();
    this.judge(host, found);
    const { origin, authorization } = proxy;
    const dispatcher =
      this.proxies.get(origin) ??
      new ProxyAgent({ ...NO_TIMEOUTS, uri: origin, token: authorization, proxyTunnel: false });
    this.proxies.set(origin, dispatcher);
    return dispatcher;
  }

  private judge(host: string, found: { address: string }[]): void {
    const addresses = found.map(({ address }) => address);
    const kind = refusedKind(host, addresses, this.options.allow ?? []);
    if (kind === undefined) return;
    throw new Refusal(
      'connection.forbidden',
      `The connection's host has a ${kind} address, which is not called unless it is allowed.`,
      "Add its name or its range to the connector's SYNOD_OUTBOUND_ALLOW.",
    );
  }
}

/** A request's own timeout stands in for undici's. */
const NO_TIMEOUTS = { headersTimeout: 0, bodyTimeout: 0 };

/** A browser turns a POST into a GET at a 301 or 302. That would pass for success with nothing done, so it ends the call. */
function redirected(request: OutboundRequest, { status, headers }: Response): OutboundRequest | undefined {
  const location = headers.get('location');
  const url = location === null ? null : URL.parse(location, request.url.href);
  if (!url || !isUnder(request.base, url)) return undefined;
  const onlyReads = request.method === 'GET' || request.method === 'HEAD';
  if ((onlyReads ? [301, 302, 303, 307, 308] : [307, 308]).includes(status)) return { ...request, url };
  return status === 303 ? { ...request, url, method: 'GET', body: undefined } : undefined;
}

async function bodyOf({ body, status }: Response, maxBytes: number): Promise<Uint8Array> {
  if (!body || maxBytes === 0) {
    await body?.cancel();
    return new Uint8Array();
  }
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of body) {
    bytes += chunk.length;
    if (bytes > maxBytes) throw tooLarge(status, maxBytes);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

function tooLarge(status: number, max: number): Refusal {
  const limit = max === limits.payload_bytes.max ? 'payload_bytes' : 'reply_bytes';
  return new Refusal(
    'limit.exceeded',
    `The answer, with the status ${status}, passes the limit ${limit} of ${max}.`,
    'Ask the other system for less, such as one page.',
    { limit, max, status },
  );
}

function failed(message: string): Refusal {
  const hint = "Check that the other system is up, and that the connector's network lets it be reached.";
  return new Refusal('connection.failed', message, hint);
}

const FAULTS: Record<string, string> = {
  ECONNREFUSED: 'Nothing listens at that address',
  ECONNRESET: 'The other system closed the connection',
  UND_ERR_SOCKET: 'The other system closed the connection',
  ENOTFOUND: "The host's name does not resolve",
};

/** `fetch` wraps what went wrong. Only its code is passed on, as its message may quote the request. */
function explained(error: unknown): Refusal {
  let code = 'no valid HTTP answer';
  for (let cause = error; cause instanceof Error; cause = cause.cause) {
    if (isRefusal(cause)) return cause;
    if ('code' in cause && typeof cause.code === 'string') code = cause.code;
  }
  return failed(`${FAULTS[code] ?? 'The call failed'} (${code}).`);
}
