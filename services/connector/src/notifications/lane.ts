import { type Environment, streamName } from '@synod/eventing';
import type { Outbox, Parcel } from './outbox.ts';
import type { Outcome, Sender } from './sender.ts';
import type { Subscriptions } from './subscriptions.ts';

const TRY_FOR_MS = 86_400_000;
const FIRST_GAP_MS = 1000;
const LONGEST_GAP_MS = 5 * 60_000;
/** A receiver that fails every delivery gets one call in this time, however many wait. */
const LONGEST_REST_MS = 60_000;
/** The most that a `Retry-After` can ask for. */
const LONGEST_ASKED_REST_MS = 3_600_000;
const TRIES_AT_ONCE = 8;

export interface LaneParts {
  env: Environment;
  subscriptions: Subscriptions;
  outbox: Outbox;
  sender: Sender;
}

function gapAfter(failures: number, longestMs: number): number {
  return Math.min(FIRST_GAP_MS * 2 ** (failures - 1), longestMs);
}

function afterTry(parcel: Parcel, { result, response_status, error }: Outcome, nowMs: number): Parcel {
  if (result === 'deferred') return parcel;
  const attempts = parcel.attempts + 1;
  const tried = { ...parcel, attempts, tried_at_ms: nowMs, response_status, error };
  return result === 'retried'
    ? { ...tried, due_at_ms: nowMs + gapAfter(attempts, LONGEST_GAP_MS) }
    : { ...tried, status: result, due_at_ms: nowMs };
}

function givenUp(parcel: Parcel): Parcel {
  const { code = 'connection.failed', message = 'Those before it kept failing.' } = parcel.error ?? {};
  return { ...parcel, status: 'failed', error: { code, message: `It was given up after a day. ${message}` } };
}

/** One subscription's deliveries. Lanes share nothing, so a receiver that is slow or dead holds up only its own. */
export class Lane {
  /** Failures in a row. One delivery that keeps failing counts once, so that it does not slow the others. */
  private failures = 0;
  private lastFailed: string | undefined;
  /** Only a receiver that has taken a delivery, and asks for no rest, gets several at once. */
  private isEager = false;
  private restUntilMs = 0;

  constructor(
    private readonly parts: LaneParts,
    private readonly org: string,
    private readonly subscriptionId: string,
  ) {}

  /** Tries some of what is due. Resolves with how long until there may be more, or with null if nothing is left. */
  async advance(): Promise<number | null> {
    const { env, subscriptions, outbox, sender } = this.parts;
    const restMs = this.restUntilMs - env.clock.monotonic();
    if (restMs > 0) return restMs;
    const subscription = (await subscriptions.all(this.org)).find(({ id }) => id === this.subscriptionId);
    const pending = subscription ? await outbox.next(this.org, subscription.id) : [];
    const [first] = pending;
    if (!subscription || !first) return null;
    const nowMs = env.clock.now();
    if (first.due_at_ms > nowMs) return first.due_at_ms - nowMs;

    const due = pending.filter(({ due_at_ms }) => due_at_ms <= nowMs);
    const expired = due.filter(({ found_at_ms }) => nowMs >= found_at_ms + TRY_FOR_MS);
    if (expired.length > 0) {
      await outbox.put(expired.map(givenUp));
      env.metrics.deliveries.inc({ result: 'failed' }, expired.length);
      env.log.warn(
        { org: this.org, subscription: subscription.view.key, count: expired.length },
        'Deliveries were given up',
      );
      return 0;
    }
    const tries = this.chosen(due).map(async (parcel) => {
      const outcome = await sender.send(subscription.view, parcel);
      this.learn(parcel, outcome);
      await outbox.put([afterTry(parcel, outcome, env.clock.now())]);
    });
    // None may be in flight when the lane goes on.
    await Promise.allSettled(tries);
    await Promise.all(tries);
    return 0;
  }

  /** One run's events are sent one after another, so that they arrive in order unless one fails. */
  private chosen(due: Parcel[]): Parcel[] {
    const streams = due.map(({ event }) => streamName(event));
    return due
      .filter(({ event }, at) => streams.indexOf(streamName(event)) === at)
      .slice(0, this.isEager ? TRIES_AT_ONCE : 1);
  }

  private learn({ id }: Parcel, { result, rest_ms = 0 }: Outcome): void {
    const { clock, metrics } = this.parts.env;
    if (result !== 'deferred') metrics.deliveries.inc({ result });
    this.isEager = result === 'delivered' && rest_ms === 0;
    if (result === 'delivered') this.failures = 0;
    if (result === 'retried' && id !== this.lastFailed) this.failures++;
    if (result === 'retried') this.lastFailed = id;
    const backOffMs =
      result === 'retried' && this.failures > 1 ? gapAfter(this.failures - 1, LONGEST_REST_MS) : 0;
    const restMs = Math.max(backOffMs, Math.min(rest_ms, LONGEST_ASKED_REST_MS));
    this.restUntilMs = Math.max(this.restUntilMs, clock.monotonic() + restMs);
  }
}
