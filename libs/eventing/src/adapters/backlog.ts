import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Logger } from '@synod/telemetry';
import type { Notice } from '../ports/bus.ts';
import { noticesIn } from './notices.ts';

/** A few thousand ordinary notices. */
const BATCH_CHARACTERS = 4 * 1024 * 1024;
/** Beyond this, notices are dropped: a consumer so far behind finds the commits by scanning. */
export const MAX_BACKLOG_CHARACTERS = 64 * 1024 * 1024;

export interface Delivery {
  json: string;
  /** Called on the last delivery of a batch that was handled. It stands for those before it too. */
  acknowledge?(): void;
}

/** The notices that one member of a group has yet to handle. They go to its handler one batch at a time. */
export class Backlog {
  private readonly deliveries: Delivery[] = [];
  private characters = 0;
  private closing = false;
  private working: Promise<void> | undefined;

  constructor(
    private readonly handler: (notices: Notice[]) => Promise<void>,
    private readonly log: Logger,
  ) {}

  add(delivery: Delivery): void {
    if (this.characters > MAX_BACKLOG_CHARACTERS) return;
    this.characters += delivery.json.length;
    this.deliveries.push(delivery);
    this.working ??= this.work();
  }

  /** Resolves once all that was added is handled, or a batch has failed. Add nothing after it. */
  async close(): Promise<void> {
    this.closing = true;
    await this.working;
  }

  private async work(): Promise<void> {
    // Notices that arrive in one turn of the event loop make one batch.
    await nextTurn();
    while (this.deliveries.length > 0) await this.handle(this.take());
    this.working = undefined;
  }

  private take(): Delivery[] {
    let count = 0;
    for (let taken = 0; count < this.deliveries.length && taken < BATCH_CHARACTERS; count++) {
      const { length } = (this.deliveries[count] as Delivery).json;
      taken += length;
      this.characters -= length;
    }
    return this.deliveries.splice(0, count);
  }

  private async handle(batch: Delivery[]): Promise<void> {
    try {
      await this.handler(batch.flatMap(({ json }) => noticesIn(json)));
      batch.at(-1)?.acknowledge?.();
    } catch (error) {
      this.log.warn({ err: error }, 'A batch of notices was not handled');
      if (this.closing) this.deliveries.length = 0;
    }
  }
}
