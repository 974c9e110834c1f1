import type { Clock } from '@synod/eventing';
import type { Scheduler } from './scheduler.ts';

/** One life of a process. Whatever reaches it comes through `after`, so it can be killed or frozen between any two steps. */
export class Host implements Clock {
  isAlive = true;
  private frozenUntilMs = 0;
  private cutOffUntilMs = 0;
  private readonly mourners = new Set<() => void>();

  constructor(
    private readonly scheduler: Scheduler,
    private readonly skewMs = 0,
  ) {}

  /** It runs, but no message reaches or leaves it. */
  get isCutOff(): boolean {
    return this.scheduler.now() < this.cutOffUntilMs;
  }

  now(): number {
    return this.scheduler.now() + this.skewMs;
  }

  monotonic(): number {
    return this.scheduler.monotonic();
  }

  after(delayMs: number, action: () => void): () => void {
    const fire = (): void => {
      const frozenMs = this.frozenUntilMs - this.scheduler.now();
      if (frozenMs > 0) cancel = this.scheduler.after(frozenMs, fire);
      else if (this.isAlive) action();
    };
    let cancel = this.scheduler.after(delayMs, fire);
    return () => cancel();
  }

  freeze(forMs: number): void {
    this.frozenUntilMs = this.scheduler.now() + forMs;
  }

  cutOff(forMs: number): void {
    this.cutOffUntilMs = this.scheduler.now() + forMs;
  }

  kill(): void {
    this.isAlive = false;
    for (const mourn of this.mourners) mourn();
  }

  /** Returns a function that takes the listener away. */
  onDeath(mourn: () => void): () => void {
    this.mourners.add(mourn);
    return () => void this.mourners.delete(mourn);
  }
}
