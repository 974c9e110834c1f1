import type { Clock } from './clock.ts';
import { SortedMap } from './sorted-map.ts';
import { TransientMap } from './transient.ts';

/** Timers overflow at 24 days, and drift from the wall clock over long waits. */
const LONGEST_TIMER_MS = 60_000;

interface Entry {
  id: string;
  dueAtMs: number;
  action: () => void;
}

/** Any number of named deadlines on one timer. They live in memory; the events that set them are the record. */
export class Deadlines {
  private readonly byId = new TransientMap<string, Entry>();
  private readonly byTime = new SortedMap<Entry, undefined>(undefined, inTimeOrder);
  /** It fires by the monotonic clock, which a deadline's wall time may have jumped away from. */
  private timer: { firesAtMs: number; cancel: () => void } | undefined;
  private stopped = false;

  constructor(private readonly clock: Clock) {}

  /** Replaces any deadline with this id. `action` must not throw. */
  set(id: string, dueAtMs: number, action: () => void): void {
    this.clear(id);
    const entry = { id, dueAtMs, action };
    this.byId.set(id, entry);
    this.byTime.set(entry, undefined);
    this.arm();
  }

  clear(id: string): void {
    const entry = this.byId.get(id);
    if (!entry) return;
    this.byId.delete(id);
    this.byTime.delete(entry);
  }

  stop(): void {
    this.stopped = true;
    this.timer?.cancel();
  }

  private arm(): void {
    const next = this.byTime.minKey();
    if (this.stopped || !next) return;
    const delayMs = Math.min(Math.max(next.dueAtMs - this.clock.now(), 0), LONGEST_TIMER_MS);
    const firesAtMs = this.clock.monotonic() + delayMs;
    if (this.timer && this.timer.firesAtMs <= firesAtMs) return;
    this.timer?.cancel();
    this.timer = { firesAtMs, cancel: this.clock.after(delayMs, () => this.fire()) };
  }

  private fire(): void {
    this.timer = undefined;
    const nowMs = this.clock.now();
    for (let next = this.byTime.minKey(); next && next.dueAtMs <= nowMs; next = this.byTime.minKey()) {
      this.clear(next.id);
      next.action();
    }
    this.arm();
  }
}

function inTimeOrder(a: Entry, b: Entry): number {
  return a.dueAtMs - b.dueAtMs || (a.id < b.id ? -1 : Number(a.id > b.id));
}
