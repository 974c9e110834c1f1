import type { Clock } from '../clock.ts';

interface Timer {
  dueAtMs: number;
  action: () => void;
}

/** Stands still until a test moves it. */
export class ManualClock implements Clock {
  private readonly timers = new Set<Timer>();
  private readonly waiting: (() => void)[] = [];
  private elapsedMs = 0;

  constructor(private originMs: number = Date.UTC(2030, 0, 1)) {}

  get timerCount(): number {
    return this.timers.size;
  }

  now(): number {
    return this.originMs + this.elapsedMs;
  }

  monotonic(): number {
    return this.elapsedMs;
  }

  /** Sets the wall clock forward, or back if `ms` is negative. No time passes, and no timer fires. */
  jump(ms: number): void {
    this.originMs += ms;
  }

  after(delayMs: number, action: () => void): () => void {
    const timer = { dueAtMs: this.elapsedMs + delayMs, action };
    this.timers.add(timer);
    for (const resolve of this.waiting.splice(0)) resolve();
    return () => void this.timers.delete(timer);
  }

  /** Fires each timer that comes due, in order and at its own time. It does not wait for what they start. */
  advance(ms: number): void {
    const untilMs = this.elapsedMs + ms;
    for (let timer = this.firstDue(untilMs); timer; timer = this.firstDue(untilMs)) {
      this.timers.delete(timer);
      this.elapsedMs = Math.max(this.elapsedMs, timer.dueAtMs);
      timer.action();
    }
    this.elapsedMs = untilMs;
  }

  /** Advances, and resolves when as many timers are set as before: each repeating task has finished its turn. */
  async turn(ms: number): Promise<void> {
    const before = this.timers.size;
    this.advance(ms);
    while (this.timers.size < before) await new Promise<void>((resolve) => this.waiting.push(resolve));
  }

  private firstDue(untilMs: number): Timer | undefined {
    return [...this.timers]
      .filter(({ dueAtMs }) => dueAtMs <= untilMs)
      .sort((a, b) => a.dueAtMs - b.dueAtMs)[0];
  }
}
