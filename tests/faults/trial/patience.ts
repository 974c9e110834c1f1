import { type Clock, pause } from '@synod/eventing';

const GAP_MS = 500;
const LOOKS_IN_A_LONG_WAIT = 8;

/**
 * Waits for what a mended Synod must do by itself. Its time runs only once the harm is over, and starts again
 * whenever something that it has waited for comes true, so it gives up on a Synod that is stuck and not on a slow one.
 */
export class Patience {
  private untilMs?: number;

  constructor(
    private readonly clock: Clock,
    private readonly mended: AbortSignal,
    private readonly longestMs: number,
    private readonly onLongWait?: (seen: unknown) => void,
  ) {}

  /** Resolves to what it saw last, wanted or not. */
  async until<Seen>(look: () => Promise<Seen>, isWanted: (seen: Seen) => boolean): Promise<Seen> {
    for (let looks = 1; ; looks++) {
      const seen = await look();
      if (isWanted(seen)) {
        if (looks > 1) this.untilMs = undefined;
        return seen;
      }
      if (this.mended.aborted) this.untilMs ??= this.clock.now() + this.longestMs;
      if (this.clock.now() >= (this.untilMs ?? Number.POSITIVE_INFINITY)) return seen;
      if (this.mended.aborted && looks % LOOKS_IN_A_LONG_WAIT === 0) this.onLongWait?.(seen);
      await pause(this.clock, GAP_MS * Math.min(looks, 6));
    }
  }
}
