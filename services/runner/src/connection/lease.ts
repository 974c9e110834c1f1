import { isRefusal } from '@synod/contracts';
import type { Logger } from '@synod/telemetry';
import { rest } from './connection.ts';
import { keepPolling } from './polling.ts';
import { renewing } from './renewal.ts';

/** `lost`: Synod said that it is over. `unrenewed`: it may be, and someone else may have the work. */
export type LeaseEnd = 'lost' | 'unrenewed';

/** One call that renews a lease. Synod may hold it for `waitMs` while it has no orders. */
type Renew<Answer> = (waitMs: number, signal: AbortSignal) => Promise<Answer>;

interface RenewalPlan<Answer> {
  send: Renew<Answer>;
  /** Says whether the answer was news, after which the next renewal follows without a rest. */
  hear(answer: Answer): boolean;
  /** The longest that Synod may hold a renewal. */
  waitMs?: number;
  /** The longest rest before each renewal. */
  gapMs?: number;
  firstAfterMs?: number;
}

/** A renewal is only known to have counted when its wait is over, so a lease must last for several waits. */
const RENEWALS_IN_A_LEASE = 6;

/**
 * A runner's lease on a work item, a task or a session. It counts its time from *sending* a renewal, which is
 * before Synod does, so that no agent is at work when Synod gives that work to another.
 */
export class Lease {
  private readonly stopping = new AbortController();
  private readonly killing = new AbortController();
  private readonly closing = new AbortController();
  /** Ask the agent to end. Its reason is that of the first `halt`. */
  readonly stop: AbortSignal = this.stopping.signal;
  readonly kill: AbortSignal = this.killing.signal;
  readonly closed: AbortSignal = this.closing.signal;
  private expiry?: NodeJS.Timeout;
  private countsFromMs = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly leaseSec: number,
    private readonly log: Logger,
    private readonly onEnd: (end: LeaseEnd) => void,
  ) {
    this.countFrom(performance.now());
  }

  halt(reason?: unknown, atOnce = false): void {
    this.stopping.abort(reason);
    if (atOnce) this.killing.abort();
  }

  close(): void {
    clearTimeout(this.expiry);
    this.closing.abort();
  }

  lose(): void {
    this.close();
    this.onEnd('lost');
  }

  /** Renews it until it is closed, through any outage. */
  keepRenewing<Answer>({ send, hear, waitMs = 0, gapMs = 0, firstAfterMs = 0 }: RenewalPlan<Answer>): void {
    const longestMs = Math.round((this.leaseSec * 1000) / RENEWALS_IN_A_LEASE);
    let isBehind = false;
    const turn = async (): Promise<boolean> => {
      if (gapMs > 0) await rest(Math.min(gapMs, longestMs), this.closed);
      // After an outage, what is left of the lease may be shorter than the wait.
      const askedMs = isBehind ? 0 : Math.min(waitMs, longestMs);
      isBehind = true;
      const answer = await this.renew(send, askedMs);
      isBehind = false;
      return answer === undefined || hear(answer);
    };
    void rest(firstAfterMs, this.closed).then(() => keepPolling(this.log, this.closed, turn));
  }

  /** Resolves to nothing if the lease is lost. */
  async renew<Answer>(send: Renew<Answer>, waitMs = 0): Promise<Answer | undefined> {
    try {
      return await renewing({ leaseSec: this.leaseSec, waitMs, signal: this.closed }, async (ms, signal) => {
        const sentAtMs = performance.now();
        const answer = await send(ms, signal);
        this.countFrom(sentAtMs);
        return answer;
      });
    } catch (error) {
      // A run may be cancelled and erased between two renewals.
      if (!isRefusal(error, 'lease.lost', 'not_found')) throw error;
      this.lose();
      return undefined;
    }
  }

  private countFrom(atMs: number): void {
    if (this.closed.aborted || atMs <= this.countsFromMs) return;
    this.countsFromMs = atMs;
    clearTimeout(this.expiry);
    this.expiry = setTimeout(() => this.onEnd('unrenewed'), atMs + this.leaseSec * 1000 - performance.now());
  }
}
