/** Posts to a webhook's URL, by way of `gateway` if one is named. */
export async function deliver(url, body, headers = {}, gateway = url) {
  const response = await fetch(new URL(new URL(url).pathname, gateway), {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...headers },
    body: typeof body === 'string' ? body : JSON.stringify(body),
  });
  return { status: response.status, ...(await response.json()) };
}

export const HOOK_SECRET = 'the-secret-of-a-webhook';
export const BEARER = { authorization: `Bearer ${HOOK_SECRET}` };

/** Publishes a harness, and puts a trigger of the same key whose input is the body. */
export async function putWebhook(synod, document, { webhook, ...rest } = {}, client = synod.admin) {
  synod.setSecret('hook', HOOK_SECRET);
  const { key } = await synod.publish(document);
  const trigger = { key, harness_id: key, input: 'event.body', ...rest };
  return client.call('trigger.put', {
    ...trigger,
    webhook: { verify: 'bearer', secret: 'hook', ...webhook },
  });
}

export async function firingsOf(synod, key) {
  return (await synod.admin.call('trigger.get', { key })).firings;
}
