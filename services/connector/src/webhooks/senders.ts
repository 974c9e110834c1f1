import { timingSafeEqual } from 'node:crypto';
import { verify as verifyHubSignature } from '@octokit/webhooks-methods';
import type { TriggerWebhook } from '@synod/contracts';
import { sha256 } from '@synod/eventing';
import { Webhook, WebhookVerificationError } from 'standardwebhooks';
import { faultOfSigningSecret } from '../secrets.ts';

/** A delivery as it came. Its headers' names are in lower case. */
export interface Posted {
  headers: Record<string, string | undefined>;
  body: Buffer;
}

/** How one kind of sender proves itself, and how it names a delivery. */
interface Sender {
  /** The header that carries the proof. */
  header: string;
  /** For one that does not sign the whole body. The rest is dropped unread. */
  signedPart?(body: Buffer): Buffer;
  /** What is wrong with a secret that it could never work with. */
  faultOfSecret?(secret: string): string | undefined;
  /** True, or else false or a sentence that says more. */
  verifies(proof: string, secret: string, posted: Posted): Promise<boolean | string> | boolean | string;
  /** The same for each redelivery. */
  deliveryId?(posted: Posted): string | undefined;
}

/** Digests have one length, so the time tells nothing of the secret's. */
function isSame(given: string, secret: string): boolean {
  return timingSafeEqual(Buffer.from(sha256(given)), Buffer.from(sha256(secret.trim())));
}

/** The library takes text. Bytes that do not survive decoding are not what it checked, so they never pass. */
async function isHubSigned(signature: string, secret: string, { body }: Posted): Promise<boolean> {
  const text = body.toString();
  return text !== '' && body.equals(Buffer.from(text)) && verifyHubSignature(secret, text, signature);
}

export const senders: Record<TriggerWebhook['verify'], Sender> = {
  github: {
    header: 'x-hub-signature-256',
    verifies: isHubSigned,
    deliveryId: ({ headers }) => headers['x-github-delivery'],
  },
  gitea: {
    header: 'x-gitea-signature',
    // Of a form it signs the JSON in the one field.
    signedPart(body) {
      const isForm = body.toString('latin1', 0, 'payload='.length) === 'payload=';
      return isForm ? Buffer.from(new URLSearchParams(body.toString()).get('payload') ?? '') : body;
    },
    verifies: (proof, secret, posted) => isHubSigned(`sha256=${proof}`, secret, posted),
    deliveryId: ({ headers }) => headers['x-gitea-delivery'],
  },
  gitlab: {
    header: 'x-gitlab-token',
    verifies: isSame,
    deliveryId({ headers, body }) {
      const uuid = headers['x-gitlab-event-uuid'];
      // Before 17.4 there is only this id, which an event shares with those that it causes.
      return headers['idempotency-key'] || (uuid && `${uuid}/${sha256(body.toString()).slice(0, 16)}`);
    },
  },
  standard: {
    header: 'webhook-signature',
    faultOfSecret: faultOfSigningSecret,
    verifies(_proof, secret, { headers, body }) {
      try {
        new Webhook(secret).verify(body, headers as Record<string, string>, { jsonParse: false });
        return true;
      } catch (error) {
        if (error instanceof WebhookVerificationError) return `${error.message}.`;
        throw error;
      }
    },
    deliveryId: ({ headers }) => headers['webhook-id'],
  },
  bearer: {
    header: 'authorization',
    verifies: (proof, secret) =>
      /^bearer /i.test(proof) && isSame(proof.slice('bearer '.length).trim(), secret),
  },
};
