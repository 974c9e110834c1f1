import { repeat } from './clock.ts';
import type { Environment, Service } from './service.ts';

const BEAT_MS = 1000;
const QUIET_BEATS_BEFORE_REST = 10;
const BEATS_AT_REST = 3;
/** With the time that a write may take, it is less than a check needs to come to rest. */
const ANNOUNCE_GAP_MS = 5000;

type Surroundings = Pick<Environment, 'bus' | 'clock'>;

function topicOf(category: string): string {
  return `writing_${category}`;
}

/**
 * Runs a check each second, and at rest only every third. It rests once it has `found` nothing for a while, and no
 * write to its categories has been announced. `check` must not throw.
 */
export function checkOrRest(
  { bus, clock }: Surroundings,
  categories: string[],
  check: () => Promise<'found' | 'nothing'>,
): Service {
  let quietBeats = 0;
  let lastRound = 0;
  const wake = (): void => {
    quietBeats = 0;
  };
  const hearing = categories.map((category) => bus.hear(topicOf(category), wake));
  const stop = repeat(clock, BEAT_MS, async () => {
    // All that rests in a process shares a beat, and so a query.
    const round = Math.floor(Math.round(clock.monotonic() / BEAT_MS) / BEATS_AT_REST);
    if (quietBeats++ >= QUIET_BEATS_BEFORE_REST && round === lastRound) return;
    lastRound = round;
    if ((await check()) === 'found') wake();
  });
  return { stop: async () => void (await Promise.all([stop(), ...hearing.map((each) => each.close())])) };
}

/** Returns a function to call before each write, so that no check rests while a notice could be lost. */
export function announcerOf({ bus, clock }: Surroundings, category: string): () => void {
  let lastMs = Number.NEGATIVE_INFINITY;
  return () => {
    if (clock.monotonic() - lastMs < ANNOUNCE_GAP_MS) return;
    lastMs = clock.monotonic();
    bus.broadcast(topicOf(category), '');
  };
}
