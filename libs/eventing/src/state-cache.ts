import type { DomainEvent } from '@synod/contracts';
import { LRUCache } from 'lru-cache';
import type { Aggregate } from './aggregate.ts';
import type { Clock } from './clock.ts';
import { type StreamRef, streamName } from './ports/event-store.ts';
import { type Folded, unfolded } from './replay.ts';

const MIB = 1024 * 1024;
const SHELF_BYTES = { small: 48 * MIB, large: 64 * MIB, light: 64 * MIB, ended: 4 * MIB };
const LARGE_STATE_BYTES = 2 * MIB;
const DEFAULT_STATE_BYTES = 16 * 1024;
/** The version check cannot catch a state so old that the commits after it have been dropped. */
const LONGEST_REST_MS = 3_600_000;

/** A lightened state was asked for a value that it has let go of. */
export class ValueMissed extends Error {}

type Shelf<State> = LRUCache<string, Folded<State>>;

/**
 * Folded states, on shelves that cannot push each other's out. One large state would take the place of
 * thousands of small ones, and one that has ended is wanted only for a moment. A large state that is pushed out
 * stays on without its large values, so that commands which read none of them need no replay.
 */
export class StateCache<State, Event extends DomainEvent> {
  /** They hear of each state that is pushed out to make room. */
  readonly evictionListeners: ((folded: Folded<State>) => void)[] = [];
  private readonly small = this.shelfOf(SHELF_BYTES.small);
  private readonly large = this.shelfOf(SHELF_BYTES.large, (folded) => this.keepLight(folded));
  private readonly light = this.shelfOf(SHELF_BYTES.light);
  private readonly ended = this.shelfOf(SHELF_BYTES.ended);
  private readonly checkedInAtMs = new WeakMap<Folded<State>, number>();

  constructor(
    private readonly aggregate: Aggregate<State, Event>,
    private readonly clock: Pick<Clock, 'now'>,
  ) {}

  /** A state leaves the cache while it may change, so whatever goes wrong, none that is unstored stays there. */
  checkOut(stream: StreamRef): Folded<State> {
    const name = streamName(stream);
    const shelf = [this.small, this.large, this.light].find((each) => each.has(name)) ?? this.ended;
    const cached = shelf.peek(name);
    shelf.delete(name);
    const isUsable = cached && this.clock.now() - (this.checkedInAtMs.get(cached) ?? 0) < LONGEST_REST_MS;
    return isUsable ? cached : unfolded(this.aggregate, stream);
  }

  checkIn(folded: Folded<State>): void {
    if (folded.version === 0) return;
    this.checkedInAtMs.set(folded, this.clock.now());
    if (folded.light && this.keepLight(folded)) return;
    const bytes = this.weigh(folded);
    const live = bytes > LARGE_STATE_BYTES ? this.large : this.small;
    const shelf = folded.erased || this.aggregate.hasEnded?.(folded.state) ? this.ended : live;
    // Even the largest state is kept, or each of its commands would replay its history.
    shelf.set(streamName(folded.stream), folded, { size: Math.min(bytes, shelf.maxSize / 2) });
  }

  private weigh({ state }: Folded<State>): number {
    return this.aggregate.weigh?.(state) ?? DEFAULT_STATE_BYTES;
  }

  /** False if the state cannot be made light enough. */
  private keepLight(folded: Folded<State>): boolean {
    folded.light ??= { hasMissed: false };
    const { light } = folded;
    if (this.weigh(folded) > LARGE_STATE_BYTES) {
      this.aggregate.lighten?.(folded.state, LARGE_STATE_BYTES, () => {
        light.hasMissed = true;
        throw new ValueMissed();
      });
    }
    const size = this.weigh(folded);
    if (size > LARGE_STATE_BYTES) return false;
    this.light.set(streamName(folded.stream), folded, { size });
    return true;
  }

  private shelfOf(maxSize: number, afterEviction?: (folded: Folded<State>) => void): Shelf<State> {
    return new LRUCache({
      maxSize,
      dispose: (folded, _name, reason) => {
        if (reason !== 'evict') return;
        for (const listener of this.evictionListeners) listener(folded);
        afterEviction?.(folded);
      },
    });
  }
}
