import type { Db } from 'mongodb';

/** Room for MongoDB's next journal file, of 100 MB, and a checkpoint. */
const RESERVE_BYTES = 200 * 1024 * 1024;
const MEASURE_EVERY_MS = 1000;

/**
 * MongoDB does not refuse a write that finds its disk full: it aborts, and all that its clients see is a closed
 * connection. So commits and blobs are refused a little earlier, by name, and reads go on.
 */
export class DiskReserve {
  private isSpent = false;
  private measuredAtMs = Number.NEGATIVE_INFINITY;
  private measuring: Promise<void> | undefined;

  constructor(
    private readonly db: Db,
    private readonly reserveBytes: number = RESERVE_BYTES,
  ) {}

  /** Throws `ENOSPC` while the primary has too little room. A write waits for a measurement only then. */
  async check(): Promise<void> {
    if (performance.now() - this.measuredAtMs > MEASURE_EVERY_MS) this.measuring ??= this.measure();
    if (!this.isSpent) return;
    await this.measuring;
    if (!this.isSpent) return;
    const message = `MongoDB's disk has less than ${this.reserveBytes / 1024 / 1024} MiB free.`;
    throw Object.assign(new Error(message), { code: 'ENOSPC' });
  }

  private async measure(): Promise<void> {
    // A server that is away leaves the last reading standing. Some hosted ones do not tell of their disk.
    const stats = await this.db.stats().catch(() => undefined);
    if (stats)
      this.isSpent = stats.fsTotalSize > 0 && stats.fsTotalSize - stats.fsUsedSize < this.reserveBytes;
    this.measuredAtMs = performance.now();
    this.measuring = undefined;
  }
}
