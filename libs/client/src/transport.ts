import { type ErrorBody, isJsonObject, Refusal, unavailable } from '@synod/contracts';

/** A function is asked at each call, for a token that is replaced from time to time. */
export type Token = string | (() => string);

export function currentToken(token: Token): string {
  return typeof token === 'string' ? token : token();
}

/** A gateway's address, also from the one that an editor is given, which ends in `/mcp`. */
export function withoutMcpPath(address: string): string {
  return address.replace(/(\/mcp)?\/*$/, '');
}

export interface Connection {
  /** Where the gateway is, such as `http://127.0.0.1:7420`. */
  url: string;
  token: Token;
  /** Awaited before each request, for a token that has to be renewed when it is about to expire. */
  renew?(): Promise<void>;
  /** More options for a call's `fetch`. Node's needs some to wait for longer than five minutes. */
  fetchOptions?(operation: string, args: object): Promise<RequestInit>;
}

interface Exchange extends RequestInit {
  method: 'GET' | 'POST';
  headers: Record<string, string>;
  signal?: AbortSignal;
  /** Needed with a stream as the body. The browser's types lack it. */
  duplex?: 'half';
}

/** Resolves to a successful response, and throws any other as a `Refusal`. */
export async function send(connection: Connection, path: string, exchange: Exchange): Promise<Response> {
  if (connection.renew) await connection.renew();
  const url = `${connection.url.replace(/\/+$/, '')}${path}`;
  const headers = { ...exchange.headers, authorization: `Bearer ${currentToken(connection.token)}` };
  const response = await overNetwork(connection, fetch(url, { ...exchange, headers }), exchange.signal);
  if (response.ok) return response;
  const body: unknown = await response.json().catch(() => undefined);
  exchange.signal?.throwIfAborted();
  // An answer without a coded error is not Synod's own, but that of a proxy or of another server.
  throw refusalIn(body) ?? unavailable(`${connection.url} answered with HTTP status ${response.status}.`);
}

/** A failure of the network is `unavailable`. The caller's own abort keeps its reason. */
export async function overNetwork<Result>(
  { url }: Connection,
  transfer: Promise<Result>,
  signal: AbortSignal | undefined,
): Promise<Result> {
  try {
    return await transfer;
  } catch (error) {
    signal?.throwIfAborted();
    const cause = error instanceof Error && error.cause instanceof Error ? error.cause : error;
    const reason = cause instanceof Error && cause.message ? cause.message : 'the connection failed';
    throw Object.assign(unavailable(`Synod did not answer at ${url}: ${reason}.`), { cause });
  }
}

export function refusalIn(body: unknown): Refusal | undefined {
  if (!isJsonObject(body) || !isJsonObject(body.error)) return undefined;
  return typeof body.error.code === 'string' ? Refusal.from(body.error as unknown as ErrorBody) : undefined;
}
