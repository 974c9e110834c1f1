import { once } from 'node:events';
import { request } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { patientServer } from '../../support/http.ts';

/**
 * Passes requests on to a server on loopback. Each of `traps`, in turn, stops the first request that matches it,
 * before or after the server has acted, and drops it once `spring` has settled.
 */
export async function startTripwire(target) {
  const traps = [];
  async function trips(moment, { method, url }) {
    const [trap] = traps;
    if (trap?.moment !== moment || !trap.request.test(`${method} ${url}`)) return false;
    traps.shift();
    await trap.spring();
    return true;
  }
  async function pass(incoming, outgoing) {
    const body = await buffer(incoming);
    if (await trips('before', incoming)) return outgoing.destroy();
    const { method, headers, url } = incoming;
    const [answer] = await once(
      request(target + url, { method, headers, agent: false }).end(body),
      'response',
    );
    const answered = await buffer(answer);
    if (await trips('after', incoming)) return outgoing.destroy();
    outgoing.writeHead(answer.statusCode, answer.headers).end(answered);
  }
  const server = patientServer((incoming, outgoing) =>
    pass(incoming, outgoing).catch(() => outgoing.destroy()),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    traps,
    close: () => server.close().closeAllConnections(),
  };
}
