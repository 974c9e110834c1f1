import { repeat } from './clock.ts';
import type { Environment, Service } from './service.ts';

const BEAT_MS = 1000;
const QUIET_BEATS_BEFORE_REST = 10;
/** At rest, a check is only for a write whose announcement was lost. */
const RESTING_GAP_MS = 9000;
/** With the time that a write may take, it is less than a check needs to come to rest. */
const ANNOUNCE_GAP_MS = 5000;

type Surroundings = Pick<Environment, 'bus' | 'clock'>;

/** When each category was last announced on a bus. */
const announced = new WeakMap<Surroundings['bus'], Map<string, number>>();

function topicOf(category: string): string {
  return `writing_${category}`;
}

/**
 * Runs a check each second, and at rest only every `restingGapMs`. It rests once it has `found` nothing for a while, and no
 * write to its categories has been announced. `check` must not throw.
 */
export function checkOrRest(
  { bus, clock }: Surroundings,
  categories: string[],
  check: () => Promise<'found' | 'nothing'>,
  restingGapMs: number = RESTING_GAP_MS,
): Service {
  let quietBeats = 0;
  let lastRound = 0;
  const wake = (): void => {
    quietBeats = 0;
  };
  const hearing = categories.map((category) => bus.hear(topicOf(category), wake));
  const stop = repeat(clock, BEAT_MS, async () => {
    // All that rests in a process shares a beat, and so a query.
    const round = Math.floor((clock.monotonic() + BEAT_MS / 2) / restingGapMs);
    if (quietBeats++ >= QUIET_BEATS_BEFORE_REST && round === lastRound) return;
    lastRound = round;
    if ((await check()) === 'found') wake();
  });
  return { stop: async () => void (await Promise.all([stop(), ...hearing.map((each) => each.close())])) };
}

/** Call it before each write, so that no check rests while the write's notice could be lost. */
export function announceWrite({ bus, clock }: Surroundings, category: string): void {
  const lastMs = announced.get(bus) ?? new Map<string, number>();
  if (clock.monotonic() - (lastMs.get(category) ?? Number.NEGATIVE_INFINITY) < ANNOUNCE_GAP_MS) return;
  announced.set(bus, lastMs.set(category, clock.monotonic()));
  bus.broadcast(topicOf(category), '');
}
