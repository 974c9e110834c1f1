import { once } from 'node:events';
import { type OutgoingHttpHeaders, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { pipeline } from 'node:stream';
import { patientServer } from './http.ts';

export interface Ingress {
  url: string;
  /** From now on, requests go to these gateways in turn, with their own headers and these. */
  route(gatewayUrls: string[], headers?: OutgoingHttpHeaders): void;
  /** How many requests it has passed on whose answers have not ended. */
  unanswered(): number;
  /** Cuts the open connections, and goes on listening. */
  hangUp(): void;
  close(): void;
}

/**
 * A proxy on loopback. Its URL is known before the gateways start, so it can be their public one.
 * A request that `admits` turns down is neither passed on nor answered.
 */
export async function startIngress(admits: (path: string) => boolean = () => true): Promise<Ingress> {
  let upstream = { gatewayUrls: [] as string[], headers: {} };
  let turn = 0;
  let unanswered = 0;
  const server = patientServer((incoming, outgoing) => {
    if (!admits(incoming.url ?? '')) return;
    const { gatewayUrls, headers } = upstream;
    const gateway = gatewayUrls[turn++ % gatewayUrls.length];
    if (!gateway) return void outgoing.writeHead(503).end();
    const options = {
      method: incoming.method,
      path: incoming.url,
      headers: { ...incoming.headers, ...headers },
    };
    const forwarded = request(gateway, options, (answer) =>
      pipeline(answer, outgoing.writeHead(answer.statusCode ?? 502, answer.headers), () => {}),
    );
    unanswered++;
    outgoing.on('close', () => unanswered--);
    incoming.pipe(forwarded).on('error', () => outgoing.destroy());
    outgoing.on('close', () => outgoing.writableFinished || forwarded.destroy());
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    route(gatewayUrls, headers = {}) {
      upstream = { gatewayUrls, headers };
    },
    unanswered: () => unanswered,
    hangUp: () => server.closeAllConnections(),
    close: () => server.close().closeAllConnections(),
  };
}
