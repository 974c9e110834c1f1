import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { finished } from 'node:stream';
import { abridged, type Call, Refusal, refusalCodes } from '@synod/contracts';
import type { Signal } from '@synod/eventing';
import { parseTraceparent } from '@synod/telemetry';
import type { Connection } from './connections.ts';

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

/** A socket shows its progress only between writes, so a long answer goes out in slices of this size. */
const SLICE_BYTES = 64 * 1024;

/** Stops nginx from holding blanks and events back. */
const UNBUFFERED = { 'x-accel-buffering': 'no' };
const HELD_HEADERS = { 'content-type': 'application/json', ...UNBUFFERED };
export const EVENT_STREAM_HEADERS = {
  'content-type': 'text/event-stream',
  'cache-control': 'no-store',
  ...UNBUFFERED,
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

export type CallersTrace = Pick<Call, 'traceparent' | 'tracestate'>;

/** The W3C trace context among headers or a message's fields. A `tracestate` goes only with its own `traceparent`. */
export function traceIn(
  fields: { traceparent?: unknown; tracestate?: unknown } = {},
): CallersTrace | undefined {
  const context = parseTraceparent(fields.traceparent, fields.tracestate);
  return context && { traceparent: fields.traceparent as string, tracestate: context.state };
}

/** One HTTP request and its response. */
export class Exchange {
  readonly path: string;
  readonly query: string;
  /** Aborts when the client disconnects. It outlives the request, so a listener must be removed. */
  readonly gone: Signal;
  /** Where the client reaches this gateway. The guard of sites sets it. */
  origin?: string;
  private isHeld = false;
  private countedBytes = 0;

  constructor(
    readonly request: IncomingMessage,
    readonly response: ServerResponse,
    private readonly connection: Connection,
    private readonly draining: Signal,
  ) {
    const url = request.url ?? '/';
    const mark = url.indexOf('?');
    this.path = mark < 0 ? url : url.slice(0, mark);
    this.query = mark < 0 ? '' : url.slice(mark + 1);
    this.gone = connection.gone;
  }

  header(name: string): string | undefined {
    const value = this.request.headers[name];
    return Array.isArray(value) ? value[0] : value;
  }

  /** The trace context that a message names, or else the header's. One that is not valid is ignored. */
  trace(meta?: Record<string, unknown>): CallersTrace | undefined {
    return traceIn(meta) ?? traceIn(this.request.headers as Record<string, unknown>);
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

  /** Resolves when the client has taken the bytes, or has gone. Once `hurry` aborts, it no longer waits. */
  async write(bytes: Buffer, hurry: Signal = this.gone): Promise<void> {
    const { response, connection, gone } = this;
    connection.queuedBytes += bytes.length;
    for (let at = 0; at < bytes.length && !gone.aborted; at += SLICE_BYTES) {
      if (!response.write(bytes.subarray(at, at + SLICE_BYTES))) await flushed(response, gone, hurry);
    }
    connection.queuedBytes -= bytes.length;
  }

  /** Ends a response whose headers are written. */
  end(body: string | Buffer): void {
    const { response, request, draining } = this;
    // An idle connection would keep a stopping server open.
    const close = (): unknown => draining.aborted && request.socket.end();
    if (body.length <= SLICE_BYTES) response.end(body, close);
    else void this.write(typeof body === 'string' ? Buffer.from(body) : body).then(() => response.end(close));
  }

  /** Counts what a library buffers for this response, until the response is over. */
  countAsQueued(bytes: number): void {
    const { connection, response } = this;
    if (this.countedBytes === 0)
      response.once('close', () => {
        connection.queuedBytes -= this.countedBytes;
      });
    this.countedBytes += bytes;
    connection.queuedBytes += bytes;
  }

  sendJson(status: number, json: string | Buffer, extra?: OutgoingHttpHeaders): void {
    if (this.gone.aborted) return;
    if (this.isHeld) {
      this.end(json);
      return;
    }
    const body = typeof json === 'string' ? Buffer.from(json) : json;
    const headers = {
      'content-type': 'application/json',
      'content-length': body.length,
      ...extra,
    };
    // An idle connection would keep a stopping server open, and bring its client back to it.
    if (this.draining.aborted) headers.connection = 'close';
    this.response.writeHead(status, headers);
    if (this.request.complete) this.end(body);
    else this.endAfterUpload(body);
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
  private endAfterUpload(body: Buffer): void {
    const { request, response } = this;
    response.write(body);
    const timer = setTimeout(() => response.destroy(), LINGER_MS).unref();
    finished(request.resume(), () => {
      clearTimeout(timer);
      response.end();
    });
  }
}

/** Resolves when the client has taken what was written, or on any of the signals. */
function flushed(response: ServerResponse, ...signals: Signal[]): Promise<void> {
  return new Promise((resolve) => {
    function done(): void {
      response.off('drain', done);
      for (const signal of signals) signal.removeEventListener('abort', done);
      resolve();
    }
    response.on('drain', done);
    for (const signal of signals) signal.addEventListener('abort', done);
    if (signals.some((signal) => signal.aborted)) done();
  });
}
