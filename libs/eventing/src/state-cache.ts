import type { DomainEvent } from '@synod/contracts';
import { LRUCache } from 'lru-cache';
import type { Aggregate } from './aggregate.ts';
import { type StreamRef, streamName } from './ports/event-store.ts';
import { type Folded, unfolded } from './replay.ts';

const MIB = 1024 * 1024;
const SHELF_BYTES = { small: 48 * MIB, large: 64 * MIB, ended: 4 * MIB };
const LARGE_STATE_BYTES = 2 * MIB;
const DEFAULT_STATE_BYTES = 16 * 1024;

type Shelf<State> = LRUCache<string, Folded<State>>;

/**
 * Folded states, on shelves that cannot push each other's out. One large state would take the place of
 * thousands of small ones, and one that has ended is wanted only for a moment.
 */
export class StateCache<State, Event extends DomainEvent> {
  /** They hear of each state that is pushed out to make room. */
  readonly evictionListeners: ((folded: Folded<State>) => void)[] = [];
  private readonly small = this.shelfOf(SHELF_BYTES.small);
  private readonly large = this.shelfOf(SHELF_BYTES.large);
  private readonly ended = this.shelfOf(SHELF_BYTES.ended);

  constructor(private readonly aggregate: Aggregate<State, Event>) {}

  /** A state leaves the cache while it may change, so whatever goes wrong, none that is unstored stays there. */
  checkOut(stream: StreamRef): Folded<State> {
    const name = streamName(stream);
    const shelf = [this.small, this.large].find((each) => each.has(name)) ?? this.ended;
    const cached = shelf.peek(name);
    shelf.delete(name);
    return cached ?? unfolded(this.aggregate, stream);
  }

  checkIn(folded: Folded<State>): void {
    if (folded.version === 0) return;
    const bytes = this.aggregate.weigh?.(folded.state) ?? DEFAULT_STATE_BYTES;
    const live = bytes > LARGE_STATE_BYTES ? this.large : this.small;
    const shelf = this.aggregate.hasEnded?.(folded.state) ? this.ended : live;
    // Even the largest state is kept, or each of its commands would replay its history.
    shelf.set(streamName(folded.stream), folded, { size: Math.min(bytes, shelf.maxSize / 2) });
  }

  private shelfOf(maxSize: number): Shelf<State> {
    return new LRUCache({
      maxSize,
      dispose: (folded, _name, reason) => {
        if (reason === 'evict') for (const listener of this.evictionListeners) listener(folded);
      },
    });
  }
}
