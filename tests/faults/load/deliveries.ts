import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { putConnection, putSubscription, type RunStatus } from '@synod/contracts';
import type { Load } from '../trial/activity.ts';
import { breaking, type Violation } from '../trial/rules.ts';

/** One try of a notification, as its receiver saw it. */
export interface Received {
  id: string;
  type: string;
  run_id: string;
  isAccepted: boolean;
}

/** The end of each run arrives, under one id however often it comes, and no other end is ever told. */
export function checkDeliveries(
  received: Received[],
  statuses: Map<string, RunStatus>,
  erased: Set<string>,
): Violation[] {
  const byRun = new Map<string, Received[]>();
  for (const each of received) byRun.set(each.run_id, [...(byRun.get(each.run_id) ?? []), each]);
  return [...statuses].flatMap(([runId, status]) => {
    const tries = byRun.get(runId) ?? [];
    const isDue = !erased.has(runId);
    return breaking('deliveries', [
      isDue && !tries.some(({ isAccepted }) => isAccepted) && `The end of ${runId} never arrived.`,
      tries.some(({ type }) => type !== `run.${status}`) &&
        `${runId} is ${status}, and another end was told.`,
      new Set(tries.map(({ id }) => id)).size > 1 && `The end of ${runId} came under several ids.`,
    ]);
  });
}

/** A subscription to the ends of runs, whose receiver on loopback fails the first try of some. */
export const deliveries: Load = async ({ subject, admin, checker, patience }) => {
  const received: Received[] = [];
  const server = createServer(async (request, response) => {
    // Its sender may be killed in the middle.
    const body = (await json(request).catch(() => undefined)) as { type: string; data: Received } | undefined;
    if (!body) return;
    const id = String(request.headers['webhook-id']);
    const isAccepted = received.some((earlier) => earlier.id === id) || subject.random.chance(0.95);
    received.push({ id, type: body.type, run_id: body.data.run_id, isAccepted });
    response.writeHead(isAccepted ? 204 : 503).end();
  }).unref();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  await admin.call(putConnection, { key: 'receiver', type: 'http', url });
  await admin.call(putSubscription, {
    key: 'ends',
    connection: 'receiver',
    events: ['run.completed', 'run.failed', 'run.cancelled'],
  });

  return {
    check: () =>
      patience()
        .until(
          async () => checkDeliveries(received, checker.statuses, checker.erased),
          (violations) => violations.length === 0,
        )
        .finally(() => server.close().closeAllConnections()),
    counts: () => ({ notifications: new Set(received.map(({ id }) => id)).size }),
  };
};
