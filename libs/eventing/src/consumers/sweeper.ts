import { DEFAULT_ORG } from '@synod/contracts';
import { pause } from '../clock.ts';
import type { StreamHead } from '../ports/event-store.ts';
import type { View } from '../ports/view-store.ts';
import { checkOrRest } from '../rest.ts';
import type { Environment, Service } from '../service.ts';
import { Turns } from '../turns.ts';
import type { Parking } from './parking.ts';

const RETRY_MS = 1000;
const SWEEPS_PER_CHECKPOINT = 5;
/** Each head may cost a read of its whole stream. */
export const HEADS_AT_ONCE = 64;

const sweepCursors: View<{ cursor: string }> = { name: 'sweep_cursors', filters: [] };

export interface Sweep {
  consumer: string;
  category: string;
  /** That of the views which it keeps. A new one sweeps from the start. */
  revision?: number;
  parking: Parking;
  /** Runs once the stored cursor is read, so what it loads is at least as new as the cursor. */
  restore?(): Promise<void>;
  /** Brings each stream up to its head, or parks it. There may be thousands: what must be read is read `inBatches`. */
  catchUp(heads: StreamHead[]): Promise<void>;
  /** Stores whatever a restart would need in order to go on from the present cursor. */
  checkpoint?(): Promise<void>;
}

export interface Sweeper extends Service {
  /** Sweeps at once, for a reader that must not lag behind what has been acknowledged. */
  sweep(): Promise<void>;
}

export async function inBatches<Entry>(
  entries: Entry[],
  task: (batch: Entry[]) => Promise<unknown>,
  size: number = HEADS_AT_ONCE,
): Promise<void> {
  for (let start = 0; start < entries.length; start += size) await task(entries.slice(start, start + size));
}

/**
 * Finds in the store what the bus never delivered, which is why losing a notice only delays work.
 * It resolves once the consumer has caught up with all that was stored before, and waits for a store that is away.
 */
export async function startSweeper(env: Environment, sweep: Sweep): Promise<Sweeper> {
  const row = {
    org: DEFAULT_ORG,
    id: sweep.revision ? `${sweep.consumer}/${sweep.revision}` : sweep.consumer,
  };
  const scans = new Turns();
  let cursor: string | undefined;
  let sweeps = 0;
  let hasFound = false;
  let failing = false;
  let caughtUpToMs = env.clock.monotonic();
  const lagSeconds = (): number => (env.clock.monotonic() - caughtUpToMs) / 1000;
  env.metrics.consumerLagSeconds.follow({ consumer: sweep.consumer }, lagSeconds);

  async function catchUp(heads: StreamHead[]): Promise<void> {
    if (heads.length > 0) await sweep.catchUp(heads);
  }

  async function scan(): Promise<string> {
    for (;;) {
      const beganMs = env.clock.monotonic();
      const found = await env.events.scan(sweep.category, cursor);
      await catchUp(found.heads);
      hasFound ||= found.heads.length > 0;
      cursor = found.cursor;
      if (found.more) continue;
      caughtUpToMs = beganMs;
      return cursor;
    }
  }

  async function turn(): Promise<void> {
    const reached = await scans.take('scan', scan);
    await catchUp(sweep.parking.due());
    if (++sweeps % SWEEPS_PER_CHECKPOINT !== 0 || !hasFound) return;
    await sweep.checkpoint?.();
    // Any replica's cursor is a sound place to go on from, so the last to write wins.
    await env.views.put(sweepCursors, [{ ...row, version: 0, sort: row.id, body: { cursor: reached } }]);
    hasFound = false;
  }

  async function begin(): Promise<void> {
    cursor ??= (await env.views.get(sweepCursors, [row]))[0]?.body.cursor;
    await sweep.parking.load();
    await sweep.restore?.();
    await scan();
  }

  /** Only the first of a run of failures is logged. */
  async function attempt(step: () => Promise<void>): Promise<void> {
    try {
      await step();
      failing = false;
    } catch (error) {
      if (!failing)
        env.log.warn({ err: error, consumer: sweep.consumer }, 'A sweep failed, and will be repeated');
      failing = true;
    }
  }

  for (await attempt(begin); failing; await attempt(begin)) await pause(env.clock, RETRY_MS);
  const { stop } = checkOrRest(env, [sweep.category], async () => {
    await attempt(turn);
    return hasFound || failing || !sweep.parking.isEmpty ? 'found' : 'nothing';
  });
  return { stop, sweep: async () => void (await scans.take('scan', scan)) };
}
