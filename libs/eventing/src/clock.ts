/** Time as services see it, so that a test can move it. */
export interface Clock {
  /** The wall clock, for what is stored or sent. It can be set back or forward, and differs between replicas. */
  now(): number;
  /** Milliseconds that only go forward, for durations. A reading means nothing to another process. */
  monotonic(): number;
  /** Calls `action` once after `delayMs` of monotonic time, and returns a function that cancels it. */
  after(delayMs: number, action: () => void): () => void;
}

export const systemClock: Clock = {
  now: () => Date.now(),
  monotonic: () => performance.now(),
  after(delayMs, action) {
    const timer = setTimeout(action, delayMs);
    return () => clearTimeout(timer);
  },
};

/** Begins to count `ms` down. The function that it returns tells the whole milliseconds left, and then 0. */
export function countdown(clock: Clock, ms: number): () => number {
  const untilMs = clock.monotonic() + ms;
  return () => Math.max(0, Math.floor(untilMs - clock.monotonic()));
}

export function pause(clock: Clock, delayMs: number): Promise<void> {
  return new Promise((resolve) => clock.after(delayMs, resolve));
}

/** A timer may fire a moment early, and must not then take the same beat again. */
const EARLY_MS = 5;

/**
 * Runs `task`, which must not throw, at each whole multiple of `periodMs` that finds its last turn over. So what a
 * process does on one beat shares a wake-up and a query. Stopping waits for a turn in progress.
 */
export function repeat(clock: Clock, periodMs: number, task: () => Promise<void>): () => Promise<void> {
  const arm = (): (() => void) =>
    clock.after(periodMs + EARLY_MS - ((clock.monotonic() + EARLY_MS) % periodMs), run);
  let stopped = false;
  let turn = Promise.resolve();
  let cancel = arm();

  function run(): void {
    turn = task().then(() => {
      if (!stopped) cancel = arm();
    });
  }

  return () => {
    stopped = true;
    cancel();
    return turn;
  };
}
