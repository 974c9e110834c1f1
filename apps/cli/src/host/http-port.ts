import { once } from 'node:events';
import { createServer, IncomingMessage, type RequestListener, type Server, ServerResponse } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import { TransientSet } from '@synod/eventing';
import type { GatewayOptions } from '@synod/gateway';
import type { Metrics } from '@synod/telemetry';
import { CommandError, codeOf, messageOf } from '../command-error.ts';

/** Longer than the idle timeouts of common load balancers, so that they, not we, close a quiet connection. */
const KEEP_ALIVE_MS = 125_000;
/** After a restart a whole fleet reconnects at once. The kernel caps this at its own maximum. */
const BACKLOG = 8192;
/** How long the answers in hand have to reach slow readers, once the services have stopped. */
const FLUSH_MS = 2000;

export interface HttpPort {
  url: string;
  messageClasses: GatewayOptions['messageClasses'];
  close(): Promise<void>;
}

export async function openPort(host: string, port: number, listener: RequestListener): Promise<HttpPort> {
  // The port opens before the gateway has been loaded, which extends these later.
  const messageClasses = {
    IncomingMessage: class extends IncomingMessage {},
    ServerResponse: class<Request extends IncomingMessage> extends ServerResponse<Request> {},
  };
  // TCP keep-alive finds the long poll of a peer that has vanished.
  const server = createServer(
    { ...messageClasses, keepAliveTimeout: KEEP_ALIVE_MS, keepAlive: true, keepAliveInitialDelay: 30_000 },
    listener,
  );
  const sockets = new TransientSet<Socket>();
  server.on('connection', (socket) => {
    sockets.add(socket);
    socket.once('close', () => sockets.delete(socket));
  });
  try {
    await once(server.listen({ host, port, backlog: BACKLOG }), 'listening');
  } catch (error) {
    throw new CommandError(
      codeOf(error) === 'EADDRINUSE'
        ? `Port ${port} is in use. Stop what holds it, or choose another with --port or SYNOD_PORT.`
        : `Cannot listen on ${host}:${port} (${messageOf(error)}). Check SYNOD_HOST and SYNOD_PORT.`,
    );
  }
  const bound = (server.address() as AddressInfo).port;
  return {
    url: `http://${host.includes(':') ? `[${host}]` : host}:${bound}`,
    messageClasses,
    close: () => close(server, sockets),
  };
}

async function close(server: Server, sockets: Iterable<Socket>): Promise<void> {
  // Node does not count a connection as idle before its first request, and clients open some in advance.
  for (const socket of sockets) if (socket.bytesRead === 0) socket.destroy();
  // A connection whose answer was on its way turns idle later, and would otherwise be kept alive.
  const sweep = setInterval(() => server.closeIdleConnections(), 20);
  const limit = setTimeout(() => server.closeAllConnections(), FLUSH_MS);
  await new Promise((resolve) => server.close(resolve));
  clearInterval(sweep);
  clearTimeout(limit);
}

export function sendJson(response: ServerResponse, status: number, body: unknown): void {
  response.writeHead(status, { 'content-type': 'application/json', 'cache-control': 'no-store' });
  response.end(JSON.stringify(body));
}

export async function sendMetrics(response: ServerResponse, metrics: Metrics): Promise<void> {
  const text = await metrics.render();
  response.writeHead(200, { 'content-type': metrics.contentType }).end(text);
}
