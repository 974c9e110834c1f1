const MAX_BATCH_ITEMS = 1000;
/** Half of what one MongoDB command may hold. */
const MAX_BATCH_BYTES = 8 * 1024 * 1024;

interface Waiter<Item, Result> {
  item: Item;
  bytes: number;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

/**
 * Runs one batch at a time, made of whatever came while the last one ran, so that load makes batches
 * larger and a lone item waits for nothing. An item never joins a batch that began before it came.
 */
export class Batcher<Item, Result> {
  private readonly waiters: Waiter<Item, Result>[] = [];
  private running = false;

  /** `run` gives one result for each item, in their order. When it throws, the whole batch fails. */
  constructor(private readonly run: (items: Item[]) => Promise<Result[]> | Result[]) {}

  add(item: Item, bytes = 0): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.waiters.push({ item, bytes, resolve, reject });
      if (!this.running) this.schedule();
    });
  }

  private schedule(): void {
    this.running = this.waiters.length > 0;
    // Whatever else has arrived in this turn of the event loop gets to join.
    if (this.running) setImmediate(() => void this.runNext());
  }

  private async runNext(): Promise<void> {
    const batch = this.take();
    try {
      const results = await this.run(batch.map(({ item }) => item));
      for (const [index, waiter] of batch.entries()) waiter.resolve(results[index] as Result);
    } catch (error) {
      for (const waiter of batch) waiter.reject(error);
    }
    this.schedule();
  }

  private take(): Waiter<Item, Result>[] {
    let count = 0;
    let bytes = 0;
    for (const waiter of this.waiters) {
      bytes += waiter.bytes;
      if (count === MAX_BATCH_ITEMS || (count > 0 && bytes > MAX_BATCH_BYTES)) break;
      count++;
    }
    return this.waiters.splice(0, count);
  }
}
