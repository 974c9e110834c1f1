/** So few removals would not pay for a copy. */
const LEAST_REMOVALS = 32;
/** The entries of a larger map stay long enough to grow old anyway, and a copy would be a pause. */
const MOST_COPIED = 2000;

/**
 * A map of what comes and goes with each call. A plain `Map` moves to a new table as it changes, and V8 links each table
 * to the next. Once one of them is in the old generation, all that the map has held since is kept until a full
 * collection. This one breaks the chain by starting a new `Map` from time to time.
 */
export class TransientMap<Key, Value> {
  private entries = new Map<Key, Value>();
  private removals = 0;

  get size(): number {
    return this.entries.size;
  }

  has(key: Key): boolean {
    return this.entries.has(key);
  }

  get(key: Key): Value | undefined {
    return this.entries.get(key);
  }

  set(key: Key, value: Value): this {
    this.entries.set(key, value);
    return this;
  }

  delete(key: Key): boolean {
    if (!this.entries.delete(key)) return false;
    const { size } = this.entries;
    if (++this.removals > size + LEAST_REMOVALS && size <= MOST_COPIED) {
      const entries = new Map<Key, Value>();
      for (const [kept, value] of this.entries) entries.set(kept, value);
      this.entries = entries;
      this.removals = 0;
    }
    return true;
  }

  /** In order of arrival. What is removed meanwhile is left out, and what is added meanwhile may be. */
  *keys(): IterableIterator<Key> {
    const { entries } = this;
    for (const key of entries.keys()) if (entries === this.entries || this.entries.has(key)) yield key;
  }

  *values(): IterableIterator<Value> {
    const { entries } = this;
    for (const [key, value] of entries) {
      if (entries === this.entries) yield value;
      else if (this.entries.has(key)) yield this.entries.get(key) as Value;
    }
  }
}

/** A set with the ways of a `TransientMap`. */
export class TransientSet<Item> {
  private readonly items = new TransientMap<Item, undefined>();

  get size(): number {
    return this.items.size;
  }

  has(item: Item): boolean {
    return this.items.has(item);
  }

  add(item: Item): this {
    this.items.set(item, undefined);
    return this;
  }

  delete(item: Item): boolean {
    return this.items.delete(item);
  }

  [Symbol.iterator](): IterableIterator<Item> {
    return this.items.keys();
  }
}
