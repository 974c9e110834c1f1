import { Duty, type Environment, repeat, type Service } from '@synod/eventing';
import type { Tracer } from '@synod/telemetry';
import { TraceExport } from './export.ts';
import type { TraceSource } from './outline.ts';
import { runTraces } from './runs.ts';
import { taskTraces } from './tasks.ts';

const GAP_MS = 1000;
/** What a stop gives the last export. The next projector makes up for the rest. */
const LAST_EXPORT_MS = 3000;

const sources: TraceSource[] = [runTraces, taskTraces];

/** Turns the commits of runs and tasks into spans. */
export class Tracing {
  /** One replica does the exporting. */
  readonly duty: Duty;
  private readonly exports: TraceExport[];
  private caughtUpToMs: number;
  private isFailing = false;
  private isStopping = false;

  constructor(
    private readonly env: Environment,
    tracer: Tracer,
  ) {
    this.duty = new Duty(env.bus, 'projector', 'traces');
    this.exports = sources.map((source) => new TraceExport(env, tracer, source));
    this.caughtUpToMs = env.clock.monotonic();
  }

  /** Stop it while the replica still serves the duty's route. */
  start(): Service {
    const { clock, metrics } = this.env;
    metrics.consumerLagSeconds.follow(
      { consumer: 'traces' },
      () => (clock.monotonic() - this.caughtUpToMs) / 1000,
    );
    const stopRepeating = repeat(clock, GAP_MS, () => this.turn());
    return {
      stop: () =>
        new Promise((resolve) => {
          this.isStopping = true;
          const cancel = clock.after(LAST_EXPORT_MS, resolve);
          void stopRepeating()
            .then(() => (this.isFailing ? undefined : this.turn()))
            .then(cancel)
            .then(resolve);
        }),
    };
  }

  private async turn(): Promise<void> {
    const beganMs = this.env.clock.monotonic();
    try {
      while ((await this.advance()) && !this.isStopping);
      this.caughtUpToMs = beganMs;
      this.isFailing = false;
    } catch (error) {
      if (!this.isFailing)
        this.env.log.warn({ reason: String(error) }, 'Spans could not be exported, and will be sent again');
      this.isFailing = true;
    }
  }

  /** Resolves to whether there is more for this replica to do. */
  private async advance(): Promise<boolean> {
    if (!(await this.duty.isOurs())) {
      for (const each of this.exports) each.forget();
      return false;
    }
    // One at a time, since a flush reports only on the spans that no other flush has taken.
    let isMore = false;
    for (const each of this.exports) isMore = (await each.advance()) || isMore;
    return isMore;
  }
}
