import { type Environment, pingService, repeat, type Service } from '@synod/eventing';

const PROBE_GAP_MS = 1000;
const PROBE_TIMEOUT_MS = 3000;
/** A longer silence between probes means that this process, or the store, stood still. */
const LONGEST_SILENCE_MS = 5000;

/** Tells since when a heartbeat could have come through: by way of a gateway, this replica and the store. */
export class Reachability {
  private sinceMs: number;
  private lastSuccessMs: number;
  private probing: Promise<void> | undefined;

  constructor(private readonly env: Environment) {
    this.sinceMs = env.clock.now();
    this.lastSuccessMs = this.sinceMs;
  }

  start(): Service {
    return { stop: repeat(this.env.clock, PROBE_GAP_MS, () => this.probe()) };
  }

  /** Probes first, so that an outage that has only just begun counts too. */
  async since(): Promise<number> {
    await this.probe();
    return this.sinceMs;
  }

  private probe(): Promise<void> {
    const { bus, events, clock } = this.env;
    this.probing ??= Promise.allSettled([pingService(bus, 'gateway', PROBE_TIMEOUT_MS), events.ping()]).then(
      (results) => {
        const nowMs = clock.now();
        const answered = results.every(({ status }) => status === 'fulfilled');
        if (!answered || nowMs - this.lastSuccessMs > LONGEST_SILENCE_MS) this.sinceMs = nowMs;
        // After a failure, the next success marks the end of the outage.
        this.lastSuccessMs = answered ? nowMs : 0;
        this.probing = undefined;
      },
    );
    return this.probing;
  }
}
