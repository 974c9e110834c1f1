import { runStream, sessionStream, taskStream } from '@synod/contracts';
import { checkOrRest, type Environment, pingService, type Service } from '@synod/eventing';

const LEASED = [runStream, taskStream, sessionStream].map(({ category }) => category);
const RESTING_GAP_MS = 3000;
const PROBE_TIMEOUT_MS = 3000;
/** A longer silence between probes means that this process, or the store, stood still. */
const LONGEST_SILENCE_MS = 5000;

/** Tells since when a heartbeat could have come through: by way of a gateway, this replica and the store. */
export class Reachability {
  /** By the monotonic clock, or an outage would seem to last for as long as the wall clock was set back. */
  private sinceMs: number;
  private lastSuccess: { wallMs: number; monotonicMs: number } | undefined;
  private probing: Promise<void> | undefined;
  private hasHeard = false;

  constructor(private readonly env: Environment) {
    this.sinceMs = env.clock.monotonic();
    this.lastSuccess = { wallMs: env.clock.now(), monotonicMs: this.sinceMs };
  }

  /** It rests while no lease is granted or renewed, since only a long one can then be held. */
  start(): Service {
    const check = async (): Promise<'found' | 'nothing'> => {
      const { hasHeard } = this;
      this.hasHeard = false;
      await this.probe();
      return hasHeard || !this.lastSuccess ? 'found' : 'nothing';
    };
    return checkOrRest(this.env, LEASED, check, RESTING_GAP_MS);
  }

  noteHeartbeat(): void {
    this.hasHeard = true;
  }

  /** Probes first, so that an outage that has only just begun counts too. */
  async since(): Promise<number> {
    await this.probe();
    const { clock } = this.env;
    return clock.now() - Math.round(clock.monotonic() - this.sinceMs);
  }

  private probe(): Promise<void> {
    const { bus, events, clock } = this.env;
    // A gateway in this process answers without the bus's server, which other gateways need.
    this.probing ??= Promise.allSettled([
      pingService(bus, 'gateway', PROBE_TIMEOUT_MS),
      bus.ping(),
      events.ping(),
    ]).then((results) => {
      const now = { wallMs: clock.now(), monotonicMs: clock.monotonic() };
      const last = this.lastSuccess;
      const answered = results.every(({ status }) => status === 'fulfilled');
      // Only the wall clock shows that the machine slept, or that it was set forward.
      const silenceMs = last
        ? Math.max(now.wallMs - last.wallMs, now.monotonicMs - last.monotonicMs)
        : Number.POSITIVE_INFINITY;
      if (!answered || silenceMs > LONGEST_SILENCE_MS) this.sinceMs = now.monotonicMs;
      // After a failure, the next success marks the end of the outage.
      this.lastSuccess = answered ? now : undefined;
      this.probing = undefined;
    });
    return this.probing;
  }
}
