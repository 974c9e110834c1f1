import { setMaxListeners } from 'node:events';
import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { finished } from 'node:stream';
import { abridged, Refusal, refusalCodes } from '@synod/contracts';
import { parseTraceparent } from '@synod/telemetry';

declare global {
  namespace Express {
    interface Request {
      /** Set by the first middleware. */
      exchange: Exchange;
    }
  }
}

/** How long a client that has been answered early may go on sending its body. */
const LINGER_MS = 10_000;

const HELD_HEADERS = {
  'content-type': 'application/json',
  // Stops nginx from holding the blanks back.
  'x-accel-buffering': 'no',
};

export const PLAIN_CHALLENGE = 'Bearer realm="synod"';

class WrongMethod extends Refusal {
  constructor(
    path: string,
    readonly allowed: string,
  ) {
    super('input.invalid', `${abridged(path)} takes only ${allowed}.`, `Send a ${allowed} request.`);
  }
}

const closeSignals = new WeakMap<Socket, AbortSignal>();

/** A signal is costly to make, so the requests of one connection share theirs. */
function closeSignalOf(socket: Socket): AbortSignal {
  const known = closeSignals.get(socket);
  if (known) return known;
  const connection = new AbortController();
  // Each call of a batch listens to it.
  setMaxListeners(0, connection.signal);
  socket.once('close', () => connection.abort());
  closeSignals.set(socket, connection.signal);
  return connection.signal;
}

/** One HTTP request and its response. */
export class Exchange {
  readonly path: string;
  readonly query: string;
  /** Aborts when the client disconnects. It outlives the request, so a listener must be removed. */
  readonly gone: AbortSignal;
  private isHeld = false;

  constructor(
    readonly request: IncomingMessage,
    readonly response: ServerResponse,
    private readonly draining: AbortSignal,
  ) {
    const url = request.url ?? '/';
    const mark = url.indexOf('?');
    this.path = mark < 0 ? url : url.slice(0, mark);
    this.query = mark < 0 ? '' : url.slice(mark + 1);
    this.gone = closeSignalOf(request.socket);
  }

  header(name: string): string | undefined {
    const value = this.request.headers[name];
    return Array.isArray(value) ? value[0] : value;
  }

  /** The trace context that a message names, or else the header's. One that is not valid is ignored. */
  traceparent(inMessage?: unknown): string | undefined {
    if (parseTraceparent(inMessage)) return inMessage as string;
    const header = this.header('traceparent');
    return parseTraceparent(header) && header;
  }

  allowOnly(method: 'GET' | 'POST'): void {
    if (this.request.method !== method) throw new WrongMethod(this.path, method);
  }

  /**
   * Shows clients and proxies that an answer is still to come, with a blank that JSON allows before it.
   * A response that has begun in another way, as a stream of events, holds its connection itself.
   */
  hold(): void {
    const { response } = this;
    if (!response.headersSent) {
      response.writeHead(200, HELD_HEADERS);
      this.isHeld = true;
    }
    if (this.isHeld && !response.writableEnded) response.write(' ');
  }

  sendJson(status: number, json: string, extra?: OutgoingHttpHeaders): void {
    if (this.gone.aborted) return;
    if (this.isHeld) {
      this.response.end(json, () => this.draining.aborted && this.request.socket.end());
      return;
    }
    const headers = {
      'content-type': 'application/json',
      'content-length': Buffer.byteLength(json),
      ...extra,
    };
    // An idle connection would keep a stopping server open, and bring its client back to it.
    if (this.draining.aborted) headers.connection = 'close';
    this.response.writeHead(status, headers);
    if (this.request.complete) this.response.end(json);
    else this.endAfterUpload(json);
  }

  /** `challenge` is the `WWW-Authenticate` header for a refusal that asks for a token. */
  refuse(refusal: Refusal, challenge = PLAIN_CHALLENGE): void {
    const json = JSON.stringify({ error: refusal });
    // The status has gone out as 200, and only a broken transfer keeps a client from taking this for a result.
    if (this.isHeld) this.response.write(json, () => this.response.destroy());
    else if (this.response.headersSent) this.response.destroy();
    else if (refusal instanceof WrongMethod) this.sendJson(405, json, { allow: refusal.allowed });
    else this.sendJson(refusalCodes[refusal.code].status, json, this.adviceOn(refusal, challenge));
  }

  private adviceOn({ code }: Refusal, challenge: string): OutgoingHttpHeaders | undefined {
    if (code === 'rate.limited') return { 'retry-after': '1' };
    if (code !== 'auth.required') return undefined;
    const error = this.header('authorization') ? ', error="invalid_token"' : '';
    return { 'www-authenticate': challenge + error };
  }

  /** Closing on a client that is still sending resets its connection, and it would lose the answer. */
  private endAfterUpload(json: string): void {
    const { request, response } = this;
    response.write(json);
    const timer = setTimeout(() => response.destroy(), LINGER_MS).unref();
    finished(request.resume(), () => {
      clearTimeout(timer);
      response.end();
    });
  }
}
