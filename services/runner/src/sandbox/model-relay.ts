import { randomBytes } from 'node:crypto';
import { type IncomingHttpHeaders, type IncomingMessage, request, type ServerResponse } from 'node:http';
import { isIP, type Socket } from 'node:net';
import { pipeline } from 'node:stream/promises';
import { connect } from 'node:tls';
import { stripBrackets, stripHopByHop } from '@anthropic-ai/sandbox-runtime/dist/sandbox/parent-proxy.js';
import type { Variables } from '../process/index.ts';
import type { Endpoint } from './vendors.ts';

/** A provider may quote any other header in an error, which would hand the key to the agent. */
const KEY_HEADERS = ['authorization', 'x-api-key', 'x-goog-api-key', 'api-key'];

export function portOf({ port, protocol }: URL): number {
  return Number(port) || (protocol === 'https:' ? 443 : 80);
}

/** Passes an agent's calls on to its model, with the real key in place of the one that the agent has. */
export class ModelRelay {
  private readonly placeholders = new Map<string, string>();

  constructor(
    private readonly endpoints: Endpoint[],
    private readonly dial: (url: URL) => Promise<Socket>,
  ) {
    for (const key of endpoints.flatMap(({ keys }) => keys))
      this.placeholders.set(key, `synod-placeholder-${randomBytes(12).toString('hex')}`);
  }

  /** A key may also lie in JSON, as in OpenCode's settings. */
  mask(environment: Variables): Variables {
    const masked = (value: string): string =>
      [...this.placeholders].reduce(
        (text, [key, placeholder]) => text.replaceAll(JSON.stringify(key), `"${placeholder}"`),
        this.placeholders.get(value) ?? value,
      );
    return Object.fromEntries(
      Object.entries(environment).map(([name, value]) => [name, value && masked(value)]),
    );
  }

  /** The endpoint at this host and port, if a key is meant for it. */
  find(hostname: string, port: number): URL | undefined {
    const there = ({ url, keys }: Endpoint): boolean =>
      keys.length > 0 && url.hostname === hostname && portOf(url) === port;
    return this.endpoints.find(there)?.url;
  }

  /** Whatever the request says of its host or its scheme, it goes to `url`, over `connection` if there is one. */
  async forward(
    url: URL,
    incoming: IncomingMessage,
    response: ServerResponse,
    connection?: Socket,
  ): Promise<void> {
    // TRACE is answered with the request's own headers. A client that wants a WebSocket falls back on 426.
    if (incoming.method === 'TRACE' || incoming.headers.upgrade === 'websocket')
      return void response.writeHead(incoming.method === 'TRACE' ? 405 : 426).end();
    try {
      const { pathname, search } = new URL(incoming.url ?? '/', url);
      const [host, plain] = [stripBrackets(url.hostname), connection ?? (await this.dial(url))];
      const servername = isIP(host) ? undefined : host;
      const socket = url.protocol === 'https:' ? connect({ socket: plain, host, servername }) : plain;
      const headers = { ...this.withKeys(url, stripHopByHop(incoming.headers)), host: url.host };
      const answer = await new Promise<IncomingMessage>((resolve, reject) => {
        const options = { method: incoming.method, path: pathname + search, headers };
        const outgoing = request({ ...options, createConnection: () => socket }, resolve).on('error', reject);
        response.once('close', () => outgoing.destroy());
        if (response.destroyed) outgoing.destroy();
        incoming.pipe(outgoing);
      });
      response.writeHead(answer.statusCode ?? 502, stripHopByHop(answer.headers)).flushHeaders();
      await pipeline(answer, response);
    } catch (error) {
      if (response.headersSent) response.destroy();
      else response.writeHead(502).end(`The runner could not reach ${url.host}: ${(error as Error).message}`);
    }
  }

  private withKeys({ origin }: URL, headers: IncomingHttpHeaders): IncomingHttpHeaders {
    for (const key of this.endpoints.flatMap(({ url, keys }) => (url.origin === origin ? keys : []))) {
      const placeholder = this.placeholders.get(key);
      for (const name of KEY_HEADERS) {
        if (headers[name] === placeholder) headers[name] = key;
        if (headers[name] === `Bearer ${placeholder}`) headers[name] = `Bearer ${key}`;
      }
    }
    return headers;
  }
}
