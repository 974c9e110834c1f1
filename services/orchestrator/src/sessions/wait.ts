import { type Clock, countdown, type Signals } from '@synod/eventing';

/** For a runner to confirm an order. Twice this must fit in the time that the gateway gives any call. */
export const CONFIRM_MS = 6000;

/** How long one call may block, over all of its steps. */
export class Wait {
  private readonly timeLeft: () => number;

  constructor(
    private readonly clock: Clock,
    ms: number | undefined,
    readonly signals: Signals,
  ) {
    this.timeLeft = countdown(clock, ms ?? 0);
  }

  get leftMs(): number {
    return this.timeLeft();
  }

  /** Even a caller that does not wait for the turn is told whether its order was taken. */
  toConfirm(): Wait {
    return new Wait(this.clock, Math.max(this.leftMs, CONFIRM_MS), this.signals);
  }
}
