import { TransientSet } from '../transient.ts';

/** Lets a store finish the writes that it has taken before it disconnects. */
export class WritesInHand {
  private readonly writes = new TransientSet<Promise<unknown>>();
  private closed = false;

  async track<Result>(start: () => Promise<Result>): Promise<Result> {
    if (this.closed) throw new Error('The store is closed.');
    const write = start();
    this.writes.add(write);
    try {
      return await write;
    } finally {
      this.writes.delete(write);
    }
  }

  async close(): Promise<void> {
    this.closed = true;
    await Promise.allSettled(this.writes);
  }
}
