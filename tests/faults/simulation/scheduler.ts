import { setImmediate as nextTurn } from 'node:timers/promises';
import { type Clock, SortedMap } from '@synod/eventing';

type Slot = [dueAtMs: number, serial: number];

/** The only source of time and order: everything that happens is one of its actions, or follows from one at once. */
export class Scheduler implements Clock {
  private readonly actions = new SortedMap<Slot, () => void>(undefined, (a, b) => a[0] - b[0] || a[1] - b[1]);
  private nowMs = Date.UTC(2030, 0, 1);
  private serial = 0;

  now(): number {
    return this.nowMs;
  }

  monotonic(): number {
    return this.nowMs;
  }

  after(delayMs: number, action: () => void): () => void {
    const slot: Slot = [this.nowMs + Math.max(0, Math.ceil(delayMs)), this.serial++];
    this.actions.set(slot, action);
    return () => void this.actions.delete(slot);
  }

  /** Moves time on until `work` settles. */
  async runUntil<Result>(work: Promise<Result>, limitMs: number): Promise<Result> {
    const untilMs = this.nowMs + limitMs;
    let isSettled = false;
    void Promise.allSettled([work]).then(() => {
      isSettled = true;
    });
    for (await nextTurn(); !isSettled; await nextTurn()) {
      const [slot, action] = this.actions.nextHigherPair(undefined) ?? [];
      if (!slot || !action || slot[0] > untilMs) throw new Error('The simulation hangs.');
      this.actions.delete(slot);
      this.nowMs = slot[0];
      action();
    }
    return work;
  }
}
