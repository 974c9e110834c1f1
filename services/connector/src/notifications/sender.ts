import { type ConnectionView, isRefusal, type SubscriptionSettings } from '@synod/contracts';
import type { Environment } from '@synod/eventing';
import { Webhook } from 'standardwebhooks';
import type { Connections } from '../connections/connections.ts';
import type { Use } from '../connections/rules.ts';
import { retryAfterMs } from '../outbound/replies.ts';
import { faultOfSigningSecret, type Secrets, unusableSecret } from '../secrets.ts';
import type { Announcer } from './announcer.ts';
import type { Parcel } from './outbox.ts';
import { slackMessage } from './slack.ts';

const TIMEOUT_MS = 15_000;
/** Slack takes one message a second. */
const SLACK_GAP_MS = 1000;
const GONE = 410;

/** How one try went. */
export interface Outcome extends Pick<Parcel, 'response_status' | 'error'> {
  /** `deferred`: it was not made, as the connection has had its calls of this minute. */
  result: 'delivered' | 'retried' | 'failed' | 'deferred';
  /** How long the receiver is to be left alone. */
  rest_ms?: number;
}

const ERASED = { code: 'not_found', message: 'What it was about has been erased.' };

/** Makes one try of one delivery. */
export class Sender {
  constructor(
    private readonly env: Environment,
    private readonly announcer: Announcer,
    private readonly connections: Connections,
    private readonly secrets: Secrets,
  ) {}

  /** Refuses a connection that cannot carry this subscription. */
  async check(org: string, subscription: SubscriptionSettings): Promise<ConnectionView> {
    return this.connections.find(org, subscription.connection, useOf(subscription));
  }

  /** Refuses with `secret.missing`. */
  async signerOf(org: string, name: string): Promise<Webhook> {
    const secret = await this.secrets.read(org, name);
    const fault = faultOfSigningSecret(secret);
    if (fault) throw unusableSecret(org, name, fault);
    return new Webhook(secret);
  }

  /** It throws only what is no fault of the receiver's or the subscription's, such as an outage of the store. */
  async send(subscription: SubscriptionSettings, parcel: Parcel): Promise<Outcome> {
    try {
      return await this.post(subscription, parcel);
    } catch (error) {
      if (!isRefusal(error) || error.code === 'unavailable') throw error;
      const { code, message, hint, details } = error;
      const outcome = { response_status: null, error: { code, message: `${message} ${hint}` } };
      if (code !== 'rate.limited') return { ...outcome, result: 'retried' };
      return { ...outcome, result: 'deferred', rest_ms: Number(details?.retry_after_ms) };
    }
  }

  private async post(subscription: SubscriptionSettings, { id, event }: Parcel): Promise<Outcome> {
    const announcement = await this.announcer.at(event);
    if (!announcement) return { result: 'failed', response_status: null, error: ERASED };
    const { notification, traceparent } = announcement;
    const line = await this.connections.open(event.org, subscription.connection, {
      ...useOf(subscription),
      traceparent,
    });
    const isSlack = line.connection.type === 'slack';
    const body = JSON.stringify(isSlack ? slackMessage(notification) : notification);
    const proof = isSlack ? {} : await this.headersOf(event.org, subscription, id, body);
    const headers = { 'content-type': 'application/json', ...proof };
    const response = await line.fetch(line.baseUrl, {
      method: 'POST',
      headers,
      body,
      timeoutMs: TIMEOUT_MS,
      maxBytes: 0,
    });
    const { ok, status } = response;
    if (ok)
      return {
        result: 'delivered',
        response_status: status,
        error: null,
        rest_ms: isSlack ? SLACK_GAP_MS : 0,
      };
    return {
      result: status === GONE ? 'failed' : 'retried',
      response_status: status,
      error: { code: 'http.failed', message: `The receiver answered with the status ${status}.` },
      rest_ms: retryAfterMs(response, this.env.clock),
    };
  }

  private async headersOf(
    org: string,
    { signing_secret }: SubscriptionSettings,
    id: string,
    body: string,
  ): Promise<Record<string, string>> {
    const seconds = Math.floor(this.env.clock.now() / 1000);
    const headers = { 'webhook-id': id, 'webhook-timestamp': String(seconds) };
    if (signing_secret === null) return headers;
    const signer = await this.signerOf(org, signing_secret);
    return { ...headers, 'webhook-signature': signer.sign(id, new Date(seconds * 1000), body) };
  }
}

function useOf({ team }: SubscriptionSettings): Use {
  return { types: ['http', 'slack'], team };
}
