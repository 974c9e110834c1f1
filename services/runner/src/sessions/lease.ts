import {
  isRefusal,
  type Job,
  renewSession,
  reportSession,
  type SessionNews,
  type SessionOrder,
} from '@synod/contracts';
import { insist } from '../connection/connection.ts';
import { Lease } from '../connection/lease.ts';
import { POLL_WAIT_MS } from '../connection/polling.ts';
import type { Runner } from '../runner.ts';

export interface Holder {
  obey(order: SessionOrder): void;
  /** The lease is over, or may be. With an error, Synod refused a report. */
  lose(error?: unknown): void;
}

/** A session's lease, whose renewals bring orders. It also carries reports. */
export class SessionLease extends Lease {
  private lastReport = 0;

  constructor(
    private readonly runner: Runner,
    private readonly job: Job,
    private readonly holder: Holder,
  ) {
    super(runner.profile.lease_sec, runner.log, () => holder.lose());
    const { lease_token } = job;
    let after = 0;
    this.keepRenewing({
      waitMs: POLL_WAIT_MS,
      send: (wait_ms, signal) =>
        runner.connection.call(renewSession, { lease_token, after, wait_ms }, { signal }),
      hear({ orders }) {
        for (const order of orders) holder.obey(order);
        after = orders.at(-1)?.number ?? after;
        return orders.length > 0;
      },
    });
  }

  /** Keeps trying through an outage. It never throws. */
  async report(news: SessionNews): Promise<void> {
    const { connection, stopping, log } = this.runner;
    const { closed: signal } = stopping;
    if (this.closed.aborted) return;
    const report = { lease_token: this.job.lease_token, number: this.lastReport + 1, news };
    try {
      await insist(() => connection.call(reportSession, report, { signal }), signal);
      this.lastReport = report.number;
    } catch (error) {
      // Only a report that was turned away at the door leaves its number free for the one that says so.
      if (isRefusal(error, 'input.invalid', 'limit.exceeded')) return this.holder.lose(error);
      if (!isRefusal(error, 'lease.lost'))
        log.warn({ reason: String(error), session: this.job.id }, "A session's report was not delivered");
      this.lose();
    }
  }
}
