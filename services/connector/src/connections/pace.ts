import { randomUUID } from 'node:crypto';
import { Refusal } from '@synod/contracts';
import type { Environment, Subscription } from '@synod/eventing';

const MINUTE_MS = 60_000;
const LONGEST_WAIT_MS = 60 * MINUTE_MS;
const TOPIC = 'connection_calls';

/** Keeps connections within their `max_calls_per_min`. Replicas tell each other of their calls, and so share the count. */
export class Pace {
  private readonly replica = randomUUID();
  /** By connection: when its calls of the last minute began, oldest first. */
  private readonly calls = new Map<string, number[]>();
  /** By connection: the latest time that a refused caller was given. */
  private readonly promised = new Map<string, number>();
  private readonly others: Subscription;

  constructor(private readonly env: Pick<Environment, 'bus' | 'clock'>) {
    this.others = env.bus.hear(TOPIC, (text) => {
      const [replica, name = ''] = text.split(' ');
      if (replica !== this.replica) this.recent(name).push(env.clock.monotonic());
    });
  }

  /** Counts a call, or refuses with `rate.limited` and `details.retry_after_ms`. */
  admit(org: string, key: string, perMinute: number): void {
    const name = `${org}/${key}`;
    const nowMs = this.env.clock.monotonic();
    const recent = this.recent(name);
    const blocking = recent.at(-perMinute);
    if (blocking !== undefined) {
      // Each caller is given a time of its own, or they would all come back together and be refused again.
      const nextMs = (this.promised.get(name) ?? 0) + MINUTE_MS / perMinute;
      const atMs = Math.min(Math.max(blocking + MINUTE_MS, nextMs), nowMs + LONGEST_WAIT_MS);
      this.promised.set(name, atMs);
      throw new Refusal(
        'rate.limited',
        `The connection "${key}" has made its ${perMinute} calls of this minute.`,
        'Wait, or raise its max_calls_per_min.',
        { retry_after_ms: Math.ceil(atMs - nowMs) },
      );
    }
    recent.push(nowMs);
    this.env.bus.broadcast(TOPIC, `${this.replica} ${name}`);
  }

  close(): Promise<void> {
    return this.others.close();
  }

  private recent(name: string): number[] {
    const times = this.calls.get(name) ?? [];
    const sinceMs = this.env.clock.monotonic() - MINUTE_MS;
    while ((times[0] ?? Number.POSITIVE_INFINITY) <= sinceMs) times.shift();
    this.calls.set(name, times);
    return times;
  }
}
