import {
  type Call,
  deleteConnection,
  isRefusal,
  listConnections,
  type Output,
  pageOf,
  putConnection,
  Refusal,
  reaches,
  reachOf,
  testConnection,
  warningFrom,
} from '@synod/contracts';
import { handle, type Route } from '@synod/eventing';
import type { Connections } from './connections.ts';
import type { Line } from './line.ts';
import { decideDelete, decidePut, findConnection } from './rules.ts';

/** Less than the gateway waits for a service. */
export const TEST_TIMEOUT_MS = 10_000;

/** Resolves if a forge takes the line's credential. */
type ProbeForge = (line: Line) => Promise<void>;

export function connectionRoutes(connections: Connections, probeForge: ProbeForge): Route[] {
  return [
    handle(putConnection, async (input, call) => {
      const view = await connections.execute(call, {
        decide: (state) => decidePut(state, input),
        answer: (state) => findConnection(state, input.key),
      });
      const warning = await warningFrom(async () => {
        const line = await connections.open(call.caller.org, view.key);
        // A forge's secret may be a key of many lines, from which its credential is made.
        if (view.type === 'http') line.authorize(new Headers());
      });
      return { ...view, warning };
    }),

    handle(listConnections, async ({ cursor = '', limit }, call) => {
      const reach = reachOf(call);
      const later = (await connections.all(reach.org))
        .filter(({ key, team }) => key > cursor && (team === null || reaches(reach, team)))
        .sort((a, b) => (a.key < b.key ? -1 : 1));
      const { entries, next_cursor } = pageOf(later, limit, ({ key }) => key);
      return { connections: entries, next_cursor };
    }),

    handle(testConnection, ({ key }, call) => test(connections, probeForge, key, call)),

    handle(deleteConnection, ({ key }, call) =>
      connections.execute(call, {
        decide: (state) => decideDelete(state, key),
        answer: () => ({ key, deleted: true as const }),
      }),
    ),
  ];
}

async function test(
  connections: Connections,
  probeForge: ProbeForge,
  key: string,
  { caller, traceparent }: Call,
): Promise<Output<typeof testConnection>> {
  try {
    const line = await connections.open(caller.org, key, { traceparent });
    if (line.connection.type !== 'http' && line.connection.type !== 'slack') {
      await probeForge(line);
      return { ok: true, status: 200, error: null };
    }
    const { status, ok } = await probe(line);
    // An API's root, or an address that takes only POST, need not answer a GET with success.
    const isThere = line.connection.type === 'http' && [400, 404, 405].includes(status);
    return { ok: ok || isThere, status, error: ok || isThere ? null : turnedDown(status).toJSON() };
  } catch (error) {
    if (!isRefusal(error) || error.code === 'not_found' || error.code === 'unavailable') throw error;
    const status = error.details?.status;
    return { ok: false, status: typeof status === 'number' ? status : null, error: error.toJSON() };
  }
}

function probe({ connection, baseUrl, fetch }: Line): Promise<Response> {
  const bounds = { timeoutMs: TEST_TIMEOUT_MS, maxBytes: 0 };
  if (connection.type === 'http') return fetch(baseUrl, bounds);
  const body = JSON.stringify({ text: 'This is a test of a connection from Synod.' });
  return fetch(baseUrl, { ...bounds, method: 'POST', headers: { 'content-type': 'application/json' }, body });
}

function turnedDown(status: number): Refusal {
  const hint =
    status === 401 || status === 403
      ? "Check the secret's value, and auth_header."
      : 'Check the address. A redirect that leads away from it is not followed.';
  return new Refusal('connection.failed', `The other system answered with the status ${status}.`, hint);
}
