import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { type AddressInfo, connect } from 'node:net';
import { type Duplex, pipeline } from 'node:stream';
import { patientServer } from './http.ts';

export interface ForwardProxy {
  /** Such as `127.0.0.1:3128`. */
  host: string;
  /** Each request's method and target. */
  seen: string[];
  close(): void;
}

/**
 * A company's proxy, on loopback. It wants `credentials`, allows CONNECT only to port 443, and reaches only the
 * made-up hosts in `ports`, each at a port on loopback.
 */
export async function startProxy(credentials: string, ports: Record<string, number>): Promise<ForwardProxy> {
  const seen: string[] = [];

  function refusalOf({ method, url, headers }: IncomingMessage, host: string): number | undefined {
    seen.push(`${method} ${url}`);
    if (headers['proxy-authorization'] !== `Basic ${btoa(credentials)}`) return 407;
    return ports[host] && (method !== 'CONNECT' || host.endsWith(':443')) ? undefined : 403;
  }

  const server = patientServer((incoming, outgoing) => {
    const { host, pathname, search } = new URL(incoming.url ?? '');
    const status = refusalOf(incoming, host);
    if (status)
      return void outgoing.writeHead(status, { 'content-type': 'text/html' }).end('<h1>Denied</h1>');
    const { method, headers } = incoming;
    const options = { host: '127.0.0.1', port: ports[host], method, path: pathname + search, headers };
    const forwarded = request(options, (answer) =>
      pipeline(answer, outgoing.writeHead(answer.statusCode ?? 502, answer.headers), () => {}),
    );
    incoming.pipe(forwarded).on('error', () => outgoing.destroy());
    outgoing.on('close', () => outgoing.writableFinished || forwarded.destroy());
  });
  server.on('connect', (incoming: IncomingMessage, socket: Duplex) => {
    const host = incoming.url ?? '';
    const status = refusalOf(incoming, host);
    socket.on('error', () => {}).write(`HTTP/1.1 ${status ?? 200} Tunnel\r\n\r\n`);
    if (status) socket.end();
    else pipeline(socket, connect(ports[host] ?? 0, '127.0.0.1'), socket, () => {});
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    host: `127.0.0.1:${(server.address() as AddressInfo).port}`,
    seen,
    close: () => server.close().closeAllConnections(),
  };
}
