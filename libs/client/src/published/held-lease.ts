import { type Claim, firstChars, hasEnded, heartbeatWork, isRefusal, Refusal } from '@synod/contracts';
import type { SynodClient } from '../client.ts';
import { rest, within } from '../patience.ts';
import type { Lease, Usage } from './api.ts';

const RENEWALS_IN_A_LEASE = 3;
/** How soon news is sent, and a renewal that failed is tried again. */
const TICK_MS = 1000;
const LEAST_PATIENCE_MS = 3000;
const PROGRESS_CHARS = 1000;

/**
 * A lease that renews itself until it is closed. Only Synod's word ends it, not the clock: after an outage of
 * Synod's, every holder gets a whole lease period to come back.
 */
export class HeldLease {
  private readonly losing = new AbortController();
  private readonly closing = new AbortController();
  private progress?: string;
  private hasNews = false;
  usage?: Usage;
  readonly artifactIds = new Set<string>();
  readonly lost: AbortSignal = this.losing.signal;

  constructor(
    private readonly client: SynodClient,
    private readonly item: Claim,
    leaseMs: number,
  ) {
    void this.keepRenewing(leaseMs / RENEWALS_IN_A_LEASE);
  }

  close(): void {
    this.closing.abort();
  }

  forHandler(): Lease {
    return {
      signal: this.lost,
      client: this.client,
      progress: (text) => {
        this.progress = firstChars(String(text), PROGRESS_CHARS);
        this.hasNews = true;
      },
      usage: (total) => {
        this.usage = { ...this.usage, ...checkedUsage(total) };
        this.hasNews = true;
      },
      attach: (...ids) => {
        for (const id of ids) this.artifactIds.add(id);
      },
    };
  }

  private async keepRenewing(gapMs: number): Promise<void> {
    const closed = this.closing.signal;
    const tickMs = Math.min(TICK_MS, gapMs);
    let renewedAtMs = performance.now();
    while (!closed.aborted && !this.lost.aborted) {
      await rest(tickMs, closed);
      const nowMs = performance.now();
      if (!this.hasNews && nowMs + tickMs < renewedAtMs + gapMs) continue;
      try {
        await within(Math.max(gapMs, LEAST_PATIENCE_MS), (signal) => this.renew(signal), closed);
        renewedAtMs = nowMs;
      } catch (error) {
        if (isRefusal(error, 'lease.lost', 'not_found', 'auth.forbidden') && !closed.aborted)
          this.losing.abort(error);
        this.hasNews = true;
      }
    }
  }

  private async renew(signal: AbortSignal): Promise<void> {
    this.hasNews = false;
    const { progress, usage, item } = this;
    const beat = { lease_token: item.lease_token, progress, usage };
    const { run_status } = await this.client.call(heartbeatWork, beat, { signal });
    if (hasEnded(run_status))
      throw new Refusal('lease.lost', "The usage has passed the run's budget.", 'Stop working on this item.');
  }
}

/** Synod would refuse every heartbeat and the result for a bad figure, so the handler hears of it at once. */
function checkedUsage(total: Usage): Usage | undefined {
  const parsed = heartbeatWork.input.shape.usage.safeParse(total);
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map(({ path, message }) => [...path, message].join(': '));
  throw new TypeError(`The usage is wrong. ${problems.join('; ')}`);
}
