import type { Logger, Metrics, Tracer } from '@synod/telemetry';
import type { Clock } from './clock.ts';
import type { Backing } from './ports/backing.ts';

/** All that a service may use of the world. */
export interface Environment extends Omit<Backing, 'close' | 'copyId'> {
  clock: Clock;
  log: Logger;
  metrics: Metrics;
  /** Absent unless traces are exported. */
  tracer?: Tracer;
}

export interface Service {
  /** Drains: long polls return, calls in hand finish, and nothing is left running. */
  stop(): Promise<void>;
}
