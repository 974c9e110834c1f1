import { isRefusal, newKey, notFound, ORG_PATTERN, receiveWebhook, triggerKey } from '@synod/contracts';
import { callMethod, type Environment } from '@synod/eventing';
import { readBody } from './http/body.ts';
import type { Exchange } from './http/exchange.ts';

/**
 * `POST /hooks/ORG/KEY`. A signature covers the body, so this one route reads it, up to the limit, from a stranger.
 * Only the connector has the secret, and it gets the bytes as they came.
 */
export async function serveHook(
  exchange: Exchange,
  { bus, clock, metrics }: Environment,
  { org, key }: { org: string; key: string },
): Promise<void> {
  try {
    if (!ORG_PATTERN.test(org) || !triggerKey.safeParse(key).success)
      throw notFound('webhook', key.slice(0, 64), "Use the trigger's url, which trigger.get shows.");
    const body = (await readBody(exchange.request)).toString('base64');
    const headers = Object.entries(exchange.request.headers).map(([name, value]) => [name, String(value)]);
    const delivery = { org, key, headers: Object.fromEntries(headers), body, ...exchange.trace() };
    const { run_id, reason } = await callMethod(bus, receiveWebhook, delivery, newKey(clock.now()));
    metrics.webhooks.inc({ result: run_id === null ? 'ignored' : 'ok' });
    if (run_id === null) exchange.sendJson(200, JSON.stringify({ ignored: reason }));
    else exchange.sendJson(202, JSON.stringify({ run_id }));
  } catch (error) {
    metrics.webhooks.inc({ result: isRefusal(error) ? error.code : 'internal' });
    throw error;
  }
}
