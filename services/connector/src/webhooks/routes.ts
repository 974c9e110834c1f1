import {
  checkWebhookSecret,
  type Delivery,
  type FiringView,
  findWebhook,
  fireWebhook,
  isoTime,
  isRefusal,
  newKey,
  receiveWebhook,
  type TriggerWebhook,
} from '@synod/contracts';
import { callMethod, type Environment, handleMethod, type Route } from '@synod/eventing';
import { type Secrets, unusableSecret } from '../secrets.ts';
import { deliveryIdOf, eventOf, verify } from './delivery.ts';
import { senders } from './senders.ts';

/** Verifies and reads deliveries, so that neither a secret nor a stranger's body reaches an orchestrator. */
export function webhookRoutes({ bus, clock }: Environment, secrets: Secrets): Route[] {
  async function secretOf(org: string, webhook: Pick<TriggerWebhook, 'verify' | 'secret'>): Promise<string> {
    const secret = await secrets.read(org, webhook.secret);
    const fault = senders[webhook.verify].faultOfSecret?.(secret);
    if (fault) throw unusableSecret(org, webhook.secret, fault);
    return secret;
  }

  return [
    handleMethod(checkWebhookSecret, async ({ org, ...webhook }) => {
      await secretOf(org, webhook);
      return {};
    }),

    handleMethod(receiveWebhook, async ({ org, key, headers, body, ...trace }) => {
      const { trigger_id, ...webhook } = await callMethod(bus, findWebhook, { org, key }, key);
      const fire = (delivery: Delivery): Promise<FiringView> =>
        callMethod(bus, fireWebhook, { org, key, trigger_id, ...trace, ...delivery }, newKey(clock.now()));
      /** The sender is refused, and the trigger's firings say why. */
      async function fail(error: unknown, delivery_id: string | undefined): Promise<never> {
        if (isRefusal(error)) await fire({ delivery_id, fault: { code: error.code, reason: error.message } });
        throw error;
      }

      // Anyone can get this far, so all the deliveries of a minute that find no secret share one firing.
      const secret = await secretOf(org, webhook).catch((error) =>
        fail(error, `unverified ${isoTime(clock.now()).slice(0, 16)}`),
      );
      const posted = await verify(webhook, secret, { headers, body: Buffer.from(body, 'base64') });
      const delivery_id = deliveryIdOf(webhook, posted);
      try {
        // Not awaited here, so that only a fault in reading the body is caught.
        return fire({ delivery_id, event: eventOf(posted, secret) });
      } catch (error) {
        return fail(error, delivery_id);
      }
    }),
  ];
}
